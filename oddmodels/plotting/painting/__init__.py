"""Painting a layout: the `scene` of coloured shapes that every picture format draws."""
