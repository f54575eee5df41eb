"""Running jobs here: the operations, and the runner that carries them on."""
