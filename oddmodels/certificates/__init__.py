"""Proofs that anyone can check. docs/concepts/certificates.md explains them."""
