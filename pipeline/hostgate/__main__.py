from hostgate.cli.main import main

main()
