"""How a reader steers their own lists. None of it leaves the device."""
