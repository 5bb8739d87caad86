from fleetbrain.cli.start import main

main()
