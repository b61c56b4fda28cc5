"""Each file is one command: a thin call of the public function of the same name."""
