"""The `syncmt` command: one thin module per subcommand."""
