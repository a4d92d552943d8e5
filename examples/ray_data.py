"""Tag a Ray data set, with one predictor for each worker. Needs `pip install "ray[data]"`."""

import ray

import trivium


class FindNames:
    def __init__(self):
        self.tagger = trivium.Tagger(threads=1)  # Ray gives each worker one core

    def __call__(self, batch):
        results = self.tagger.tag_many(batch["text"])
        names = [
            "; ".join(e.text for sentence in found for e in sentence.entities) for found in results
        ]
        return batch | {"names": names}


if __name__ == "__main__":
    ray.init(include_dashboard=False)
    texts = ["Ada Lovelace was born in London.", "The ferry leaves Hull at noon."] * 50
    rows = ray.data.from_items([{"text": text} for text in texts])
    workers = ray.data.ActorPoolStrategy(size=1)
    print(rows.map_batches(FindNames, batch_size=64, num_cpus=1, compute=workers).take(2))
