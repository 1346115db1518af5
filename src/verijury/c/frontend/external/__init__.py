"""What an external tool is trusted with. It reads the original text, and may be built on any prover."""
