def advise(timing, engine, prices):
    return []
