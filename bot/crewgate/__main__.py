from crewgate.cli import main

main()
