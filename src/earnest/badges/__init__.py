"""Did a badge change what members did, and for whom? Facts only: `report` words them."""
