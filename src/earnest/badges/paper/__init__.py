"""The methods of Kusmierczyk and Nørvåg, each shown beside its own false-alarm rate."""
