"""What was the news about? 395 Reuters stories of 1996 and 1997, from the `lda` package."""

import lda.datasets
import matplotlib.pyplot as plt

import crp

counts = lda.datasets.load_reuters()
words, titles = lda.datasets.load_reuters_vocab(), lda.datasets.load_reuters_titles()

_, panels = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for resolution, ax in zip([0.25, 1], panels, strict=True):
    model = crp.topics.HierarchicalDirichletProcess(resolution=resolution, random_state=0)
    shares = model.fit_transform(counts)
    print(f"resolution {resolution}: {model.n_components_} topics")
    for topic, best in enumerate(model.top_words(words, n=5)[:4]):
        print(f"  {', '.join(best)}\n      {titles[shares[:, topic].argmax()]}")
    crp.plot.topics(model, words, ax, n_topics=14).set_title(f"resolution {resolution}")
plt.show()
