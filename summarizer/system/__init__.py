"""What the machine and the network allow: cores, forking, and how long a server asks to wait."""
