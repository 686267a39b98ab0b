"""Searching by words and by meaning, and repairing four-hop answers after every hop was edited."""

import json
import random
import re
import statistics
import time
from functools import partial

from corollary import Agent, BeliefBase, CallableModel, LocalEmbedder, Projector

METRICS = ["revenue", "cost", "staff", "debt", "cash", "stores", "orders", "returns", "assets", "tax"]


def by_words():
    rng, kb = random.Random(1), BeliefBase()
    for company in range(10_000):
        for metric in METRICS:
            kb.assert_(
                f"co{company}:{metric}", rng.random(), claim=f"The {metric} of company {company} last year"
            )
    start = time.process_time()
    kb.search("revenue")
    built = time.process_time() - start
    print(f"\n### Words, on 100,000 beliefs\n\nBuilding the index takes {built:.1f} s.\n")
    print("| Query, each after one write | CPU ms: median, worst of 200 |\n|---|---|")
    for query in (
        "revenue of co{n}",
        "What were the cash and debt of company {n} last year?",
        "company last year",
    ):
        times = []
        for n in rng.sample(range(10_000), 200):
            kb.assert_(f"co{n}:tax", rng.random(), supersede=True)
            start = time.process_time()
            found = kb.search(query.format(n=n))
            times.append((time.process_time() - start) * 1000)
            assert "{n}" not in query or found[0].key.startswith(f"co{n}:")
        print(f"| {query} | {statistics.median(times):.2f}, {max(times):.2f} |")


# Model-labelled: each fact with a question that asks for it in other words.
PARAPHRASES = [
    ("Maria is allergic to peanuts", "Which food makes her ill?"),
    ("The office closes at 6 pm", "Until when is the workplace open?"),
    ("Tom drives a blue pickup truck", "What vehicle does he own?"),
    ("The warranty lasts 24 months", "How long is the product guaranteed?"),
    ("Our headquarters are in Lisbon", "In which city is the main office?"),
    ("Refunds take five working days", "How soon do I get my money back?"),
    ("The wifi password is on the fridge", "How do I get on the internet here?"),
    ("Priya's daughter was born in March", "When is the child's birthday?"),
    ("The flight departs from gate 12", "Where do I board the plane?"),
    ("The landlord raised the rent by 4%", "Did the apartment get more expensive?"),
    ("Omar is vegetarian", "Who does not eat meat?"),
    ("The database is backed up nightly", "How often do we save a copy of our data?"),
    ("Dogs are not allowed in the building", "Can I bring my pet?"),
    ("The CEO resigned on Monday", "Did the boss quit?"),
    ("Shipping is free above 50 euros", "When does delivery cost nothing?"),
    ("The patient takes insulin twice a day", "What medication is used for the diabetes?"),
    ("The meeting was postponed to Friday", "When is the rescheduled appointment?"),
    ("Lena speaks Japanese and Korean", "Who knows Asian languages?"),
    ("The roof leaks when it rains", "Is water getting into the house?"),
    ("Employees get 30 days of paid leave", "How much vacation do staff have?"),
]
NAMES = ["Ana", "Ben", "Chen", "Dara", "Eli", "Farid", "Gus", "Hana", "Ivo", "Jo", "Kai", "Luz"]
DISTRACTORS = [
    "{name} placed order {n} for a desk lamp",
    "{name} works in department {n}",
    "Invoice {n} was paid by {name}",
    "{name} opened support ticket {n} about a printer",
    "{name} booked room {n} for a training course",
    "Warehouse shelf {n} was counted by {name}",
    "{name} signed contract {n} with a supplier",
]


def by_meaning():
    rng = random.Random(2)
    facts = [
        rng.choice(DISTRACTORS).format(name=rng.choice(NAMES), n=n) for n in range(1000 - len(PARAPHRASES))
    ]
    facts += [fact for fact, _ in PARAPHRASES]
    rng.shuffle(facts)
    kb = BeliefBase()
    for number, fact in enumerate(facts):
        kb.assert_(f"note:{number}", fact)
    print("\n### Paraphrases, among 1,000 beliefs\n\n| Search | Found in the top three |\n|---|---|")
    for name, kb.embed in (("words", None), ("words and meaning", LocalEmbedder())):
        hits = sum(
            fact in [found.value for found in kb.search(question, 3)] for fact, question in PARAPHRASES
        )
        print(f"| {name} | {hits} of {len(PARAPHRASES)} |")


RELATIONS = ["spouse", "employer", "founder", "birthplace", "mentor", "rival"]
QUESTIONS, ENTITIES = 100, 2000


def follow(read, entity, path):
    for relation in path:
        entity = read(f"{entity}:{relation}")
    return entity


def world():
    """A graph, questions on it, and edits that change every hop of every question's path."""
    rng = random.Random(3)
    facts = {
        f"e{n}:{relation}": f"e{rng.randrange(ENTITIES)}" for n in range(ENTITIES) for relation in RELATIONS
    }
    questions = [(f"e{n}", rng.sample(RELATIONS, 4)) for n in rng.sample(range(ENTITIES), QUESTIONS)]
    edits = {}

    def edit(key):
        return edits.setdefault(key, f"e{(int(facts[key][1:]) + rng.randrange(1, ENTITIES)) % ENTITIES}")

    for entity, path in questions:
        follow(lambda key: edit(key) and facts[key], entity, path)  # the old path
        follow(edit, entity, path)  # and the new one
    return facts, questions, edits


def reader(system, prompt):
    """A model that knows only its prompt. It follows the shown facts, and asks for the first it lacks."""
    shown = dict(re.findall(r'^- (\S+) = "(\w+)"', prompt, re.M))
    path, entity = re.search(r"Who is the ([a-z ]+) of (e\d+)\?", prompt).groups()
    repairing, used = re.search(r"Work out `(answer\S*)` from", prompt), []
    for relation in reversed(path.split(" of the ")):
        used.append(key := f"{entity}:{relation}")
        if key not in shown:
            ask = {"type": "search", "query": key}
            if "# Tools" in prompt:
                ask = {"type": "call_tool", "tool": "look_up", "args": {"key": key}, "key": key}
            return json.dumps({"actions": [] if repairing else [ask]})
        entity = shown[key]
    if repairing:
        return json.dumps({"type": "claim", "key": repairing[1], "value": entity, "follows_from": used})
    return json.dumps({"type": "answer", "text": entity, "follows_from": used})


def hops(base, entity, *path):
    return follow(base.__getitem__, entity, path)


def four_hops():
    print(f"\n### {QUESTIONS} four-hop questions on {ENTITIES * len(RELATIONS):,} facts, every hop edited\n")
    print("| Answers come from | Repaired by | Stale yet believed | Right |\n|---|---|---|---|")
    for way in ("a rule", "a model with the facts in the base", "a model with a tool"):
        facts, questions, edits = world()
        kb = BeliefBase(strict=True)

        def look_up(key: str, facts=facts):
            return facts[key]

        for key, value in facts.items() if "tool" not in way else ():
            kb.assert_(key, value)
        if way == "a rule":
            keys = [
                kb.compute(f"q{n}", hops, entity, *path).key for n, (entity, path) in enumerate(questions)
            ]
            repairs = {"`propagate()`": kb.propagate}
        else:
            tools = [partial(look_up, facts=facts)] if "tool" in way else []
            agent = Agent(CallableModel(reader), kb, tools, projector=Projector(relevant=8))
            keys = [
                agent.run(f"Who is the {' of the '.join(path[::-1])} of {one}?").key
                for one, path in questions
            ]
            repairs = {
                "`repair()`": agent.repair,
                "`repair(investigate=True)`": partial(agent.repair, investigate=True),
            }
        assert [kb.value(key) for key in keys] == [follow(facts.get, *question) for question in questions]
        facts.update(edits)
        for key in filter(kb.__contains__, edits):
            kb.assert_(key, edits[key], supersede=True)
        for name, repair in repairs.items():
            repair()
            held = [
                (kb.value(key), follow(facts.get, *one))
                for key, one in zip(keys, questions, strict=True)
                if key in kb
            ]
            right = sum(answer == truth for answer, truth in held)
            print(f"| {way} | {name} | {len(held) - right} | {right} of {QUESTIONS} |")


if __name__ == "__main__":
    four_hops()
    by_words()
    by_meaning()
