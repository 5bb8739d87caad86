"""Who may call a server: keys, and the gate that checks them."""
