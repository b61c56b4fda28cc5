"""Finding what is wrong with a scene, from whether its views agree on where people stand."""
