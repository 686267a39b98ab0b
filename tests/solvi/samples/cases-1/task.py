from solvi import Answer, Catalog, Question

cat = Catalog()


@cat.check(hard=True, then={"book": "no"})
def in_hours(start, length):
    return start + length <= 17


@cat.rule("book")
def book(length):
    return length <= 3


@cat.rule("needs")
def needs(people):
    return ["screen", "coffee"] if people > 4 else []


QUESTIONS = [
    Question("book", "Book it?", Answer.yes_no()),
    Question("needs", "What is needed?", Answer.multi(["coffee", "screen"])),
]


def prepare(state):
    return {"people": 2, **state}
