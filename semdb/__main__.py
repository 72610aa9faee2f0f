from semdb.cli import main

main(prog_name="semdb")
