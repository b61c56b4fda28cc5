"""The public functions, one a command. Each joins the stages and owns no logic of theirs."""
