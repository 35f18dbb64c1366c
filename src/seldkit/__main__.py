from seldkit.cli import main

main()
