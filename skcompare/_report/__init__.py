"""Reports, tables, plots and exports of inference results.

`conclusions`, `tables` and `paper` build format-independent content, which `text`, `html`,
`markdown` and `latex` render. Import `plots` only to draw a plot, since it imports matplotlib.
"""
