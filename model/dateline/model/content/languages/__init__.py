"""What is particular to a language: its stop words, or an analyser that finds its words.

An analyser's module loads its dictionary when first imported. Python imports a module once, however
many threads ask at the same moment, so no dictionary is ever loaded twice.
"""
