"""Made-up articles on a few subjects that share no words, and events about them."""

import random
import uuid
import zlib

NOW = 1_750_000_000
HOME = {"latitude": 52.3731, "longitude": 4.8922, "accuracy_meters": 15}
OFFICE = {"latitude": 52.0907, "longitude": 5.1214, "accuracy_meters": 15}

SUBJECTS = {
    "sports": "striker goalkeeper league penalty stadium coach referee tournament midfield trophy "
    "defender transfer derby champion injury supporters kickoff relegation captain tackle",
    "finance": "bank inflation bond dividend merger investor currency earnings lender mortgage "
    "broker pension deficit shareholder audit tariff futures treasury revenue equity",
    "cooking": "garlic oven butter recipe simmer pastry onion saucepan basil dough "
    "roast vinegar noodle ginger broth skillet lemon cinnamon marinade yeast",
    "science": "telescope galaxy molecule genome laboratory particle orbit fossil neuron quantum "
    "enzyme asteroid microscope isotope bacteria glacier physicist protein comet vaccine",
}


def articles(each=10, subjects=SUBJECTS, time=None, seed=0, prefix=""):
    """`each` articles a subject, with ids such as sports-3 and the subject as their category.

    A name in each title makes it a story of its own. With a `time`, each subject's are published a
    minute apart up to it; otherwise on arrival.
    """
    rng = random.Random(seed)
    made = []
    for number in range(each):
        for subject in subjects:
            words = SUBJECTS[subject].split()
            name = f"x{zlib.crc32(f'{prefix}{subject}{number}'.encode()):x}"
            article = {
                "id": f"{prefix}{subject}-{number}",
                "title": " ".join([*rng.sample(words, 4), name]).capitalize(),
                "body": " ".join(rng.choices(rng.sample(words, 10), k=40)) + ".",
                "url": f"https://{subject}.example/{prefix}{number}",
                "language": "en",
                "category": subject,
            }
            if time is not None:
                article["publish_time"] = {"seconds": int(time) - 60 * (each - 1 - number)}
            made.append(article)
    return made


def event(article_id, kind="READ", time=None, **fields):
    """An event with an id of its own: `event("sports-1", "LIKE", NOW, location=HOME)`."""
    made = {"id": uuid.uuid4().hex, "article_id": article_id, "kind": f"EVENT_KIND_{kind}"}
    if time is not None:
        made["event_time"] = {"seconds": int(time)}
    return made | fields
