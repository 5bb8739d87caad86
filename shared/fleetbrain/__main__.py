from fleetbrain.cli.main import main

main()
