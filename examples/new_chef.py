"""The new chef: a menu that grows on demand, and two neighbourhoods with one cuisine."""

from collections import Counter

import matplotlib.pyplot as plt
import numpy as np

import crp

rng = np.random.default_rng(1)
STYLES = ["braised", "crispy", "pickled", "smoked", "spicy", "steamed", "stir-fried", "sweet"]
FOODS = ["aubergine", "beef", "cabbage", "carp", "duck", "lotus", "noodles", "prawns", "tofu"]


def any_dish():
    return f"{rng.choice(STYLES)} {rng.choice(FOODS)}"


# The cuisine gives every dish a popularity. A chef starts with a blank menu, and learns a dish
# when a customer first asks for it. Both neighbourhoods draw their tastes from the one cuisine.
cuisine = crp.DirichletProcessSample(any_dish, concentration=8, rng=rng)
chefs = {
    name: crp.DirichletProcessSample(cuisine, concentration=10, rng=rng)
    for name in ("harbour", "hill")
}
orders = {name: chef.sample(2000).tolist() for name, chef in chefs.items()}

figure, axes = plt.subplots(1, 3, figsize=(11, 4), layout="constrained")
axes[2].sharex(axes[1])
for (name, dishes), ax, colour in zip(orders.items(), axes[1:], ["C2", "C4"], strict=True):
    first_orders = [dishes.index(dish) + 1 for dish in Counter(dishes)]
    menu = np.searchsorted(first_orders, np.arange(len(dishes) + 1), side="right")
    early, late = menu[200], menu[-1] - menu[-201]
    print(f"{name}: {menu[-1]} dishes, {early} new in the first 200 orders, {late} in the last 200")
    axes[0].plot(menu, color=colour, drawstyle="steps-post", label=name)
    crp.plot.measure(chefs[name], ax).set_xlabel("popularity")
    ax.legend([f"at the {name}", "in the whole cuisine"], loc="lower right", frameon=False)

shared = set(orders["harbour"]) & set(orders["hill"])
print(f"{len(shared)} dishes are on both menus")
axes[0].set(xlabel="orders", ylabel="dishes on the menu")
axes[0].locator_params(integer=True, steps=[1, 2, 5])
axes[0].legend(frameon=False)
plt.show()
