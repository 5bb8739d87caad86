"""The command line: `fleetbrain`, and the two executables that stand in for older tools."""
