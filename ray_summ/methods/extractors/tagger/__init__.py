"""The content selector of Gehrmann et al. 2018, on its own."""
