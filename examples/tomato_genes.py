"""How many more genes would further sequencing find?

The data are expressed sequence tags from tomato flowers, as analysed by Lijoi, Mena and Prünster
(2007), Biometrika 94(4). A read is a customer, and a gene is a table.
"""

import matplotlib.pyplot as plt

import crp

# 1,434 genes were read once, 253 twice, and so on.
spectrum = {1: 1434, 2: 253, 3: 71, 4: 33, 5: 11, 6: 6, 7: 2, 8: 3, 9: 1, 10: 2, 11: 2}
spectrum |= {12: 1, 13: 1, 14: 1, 16: 2, 23: 1, 27: 1}

# The paper forecasts from the fitted process, and this table repeats its figures.
fit = crp.fit(spectrum=spectrum, forecast="process")
print(f"{fit.n_customers} reads of {fit.n_tables} genes")
print(f"discount {fit.discount:.3f}, concentration {fit.concentration:.0f}")
print("further reads  new genes  95% interval  chance that the next is new")
for reads in [517, 1034, 2586]:
    low, high = fit.new_tables_interval(reads)
    genes, chance = fit.new_tables(reads), fit.discovery(reads)
    print(f"{reads:13}  {genes:9.0f}  {low:4.0f} to {high:4.0f}  {chance:27.1%}")

# The default forecast, from the rare genes alone, is the one that holds on real libraries.
both = {"from the rare genes": crp.fit(spectrum=spectrum), "from the process": fit}
crp.plot.fit(both, m=10 * fit.n_customers).set(xlabel="reads", ylabel="genes")
plt.show()
