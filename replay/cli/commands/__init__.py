"""One module a command, named as the command is, with a `command` attribute.

`replay --help` imports them all, so each imports the slow libraries inside its function.
"""
