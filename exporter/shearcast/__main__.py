from shearcast.cli.main import main

main(prog_name="shearcast")
