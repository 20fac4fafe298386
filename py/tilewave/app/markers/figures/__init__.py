"""The data of the Markers tab's figures, which web/js/markers/figures draws."""
