"""How perception is run over long footage: in chunks, kept on disk, and on many machines."""
