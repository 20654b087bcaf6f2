"""Online clustering of articles into stories, by words, time and place.

Start with `clustering.py`. `articles.py` has what goes in and what comes out.
"""
