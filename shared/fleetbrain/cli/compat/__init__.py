"""The two executables that stand in for older tools."""
