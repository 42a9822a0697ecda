"""Laying out a diagram: what each box says (`cards`), and where it goes (`places`)."""
