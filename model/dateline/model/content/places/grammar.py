"""What each language does to a place name, and the words that come before and after one."""

from functools import lru_cache
from typing import NamedTuple

from dateline.model.content.places.names import fold


class Grammar(NamedTuple):
    """All words and affixes are folded."""

    locatives: frozenset[str]  # prepositions and affixes that mean "in" or "near"
    links: frozenset[str]  # weaker ones: "of", "from", "to"
    civic: frozenset[str]  # often next to a place's name: "police", "mayor", "northern"
    personal: frozenset[str]  # before a person's name
    articles: frozenset[str]  # those that mark a noun, as no town takes them
    speech: frozenset[str]  # after a person's name, or a capital's that stands for its government
    namesakes: frozenset[str]  # next to a name, they make it a street's, a river's or a firm's
    homonyms: frozenset[str]  # names of places that in the news nearly always mean something else
    prefixes: frozenset[str]
    endings: frozenset[str]  # case endings and particles
    base_endings: frozenset[str]  # what an ending may have replaced


_SLAVIC_ENDINGS = "a e i u y ie ii ia iu om em ou ach ich ech em iem"
_CYRILLIC_ENDINGS = "а е и і ї у ы ю я ом ем ой ей ою ах ях ого его ому"
_CYRILLIC_BASES = "а я о е ь ы и ий ый ое"

_WORDS: dict[str, dict[str, str]] = {
    "en": {
        "locatives": "in near outside across around throughout",
        "links": "of from at to into",
        "civic": """police city town township village borough council mayor county district area
            region suburb suburbs downtown metro resident residents man woman men women teen family
            couple native home homes neighborhood neighbourhood community school schools high fire
            firefighters hospital airport court magistrates officials authorities municipal public
            north south east west northern southern eastern western central greater rural""",
        "personal": """mr mrs ms miss dr prof sir lord lady rev gov sen rep sgt lt capt gen col det
            prince princess president minister judge coach said says by""",
        "speech": "said says say told tells warns warned denies denied accuses urges wants",
        "namesakes": """street st road rd avenue ave drive boulevard blvd lane way highway parkway
            river creek inc corp co ltd plc llc group times post journal stock treaty accord
            protocol convention hurricane cyclone typhoon uss""",
        "homonyms": """january february march april may june july august september october november
            december monday friday sunday christmas easter god middle_east""",
    },
    "de": {
        "locatives": "in bei nahe",
        "links": "aus nach von",
        "civic": "stadt gemeinde kreis landkreis polizei feuerwehr stadtteil raum region flughafen",
        "personal": "herr frau dr prof minister ministerin präsident kanzler sagte sagt",
        "articles": "der die das dem den des ein eine einem einen einer im am zum zur beim",
        "speech": "sagte sagt will warnt fordert droht",
        "namesakes": "straße platz allee gmbh ag",
        "endings": "s er",
        "base_endings": "en",
    },
    "nl": {
        "locatives": "in bij nabij",
        "links": "uit naar",
        "civic": "gemeente stad politie regio provincie burgemeester",
        "personal": "van meneer mevrouw minister zegt aldus",
        "speech": "zegt zei wil",
    },
    "fr": {
        "locatives": "à au en",
        "links": "de d du vers",
        "civic": "ville mairie maire commune",
        "personal": "m mme monsieur madame président ministre selon",
        "speech": "dit affirme veut dénonce accuse",
        "namesakes": "rue avenue boulevard",
    },
    "es": {
        "locatives": "en",
        "links": "de a desde hacia",
        "civic": "ciudad municipio provincia capital",
        "personal": "sr sra don doña presidente ministro dijo según",
        "speech": "dijo dice afirma acusa pide",
        "namesakes": "calle avenida río",
    },
    "pt": {
        "locatives": "em",
        "links": "de do da no na para",
        "civic": "cidade município capital",
        "personal": "sr sra presidente ministro disse diz segundo",
        "speech": "disse diz afirma acusa",
        "namesakes": "rua avenida",
        "homonyms": "natal",
    },
    "it": {
        "locatives": "a ad in presso",
        "links": "di da",
        "civic": "città comune provincia",
        "personal": "signor presidente ministro secondo",
        "speech": "dice accusa",
        "namesakes": "via viale piazza corso",
    },
    "sv": {"locatives": "i utanför", "links": "från till på", "civic": "kommun", "endings": "s"},
    "da": {"locatives": "i ved", "links": "fra til på", "civic": "kommune", "endings": "s"},
    "nb": {"locatives": "i ved", "links": "fra til på", "civic": "kommune", "endings": "s"},
    "fi": {
        "locatives": "ssa lla",
        "endings": "n ssa sta lla lta lle an en on un in",
    },
    "hu": {
        "locatives": "ban ben on en n ott ett",
        "endings": """ban ben on en n ott ett ba be ra re ból ből ról ről tól től nál nél
            hoz hez i t""",
    },
    "tr": {"locatives": "da de ta te", "civic": "ilçesinde belediyesi valiliği"},
    "ro": {"locatives": "în la", "links": "din spre", "endings": "ul ului ei", "base_endings": "a"},
    "id": {"locatives": "di", "links": "dari ke", "civic": "kota kabupaten"},
    "vi": {"locatives": "tại ở", "civic": "tỉnh huyện tp"},
    "pl": {
        "locatives": "w we pod",
        "links": "z ze do",
        "endings": _SLAVIC_ENDINGS,
        "base_endings": "a e o y",
    },
    **{
        language: {
            "locatives": "v ve vo u pri",
            "links": "z ze zo iz do",
            "endings": _SLAVIC_ENDINGS,
            "base_endings": "a e o y",
        }
        for language in ("cs", "sk", "sl", "sh")
    },
    **{
        language: {
            "locatives": "в во у под під около",
            "links": "из з до на",
            "civic": "город городе города місто місті мэр мэра жители",
            "personal": "президент президента министр заявил сказал",
            "speech": "заявила заявил считает требует",
            "namesakes": "улица улице вулиці",
            "endings": _CYRILLIC_ENDINGS,
            "base_endings": _CYRILLIC_BASES,
        }
        for language in ("ru", "uk", "be", "bg")
    },
    "el": {
        "locatives": "στη στην στο στον στα στις στους",
        "links": "της από",
        "personal": "κ",
        "endings": "ς ου ων ο",
        "base_endings": "ο ος α ες ι",
    },
    "he": {"locatives": "ב", "civic": "עיריית העיר תושבי", "prefixes": "ב ל מ ו וב שב"},
    "ar": {"locatives": "في ب", "civic": "مدينة محافظة", "prefixes": "ب و ل"},
    "fa": {"locatives": "در", "civic": "شهر استان"},
    "hi": {"civic": "में जिले शहर पुलिस"},
    "ko": {
        "locatives": "에서 에서는 에서도 에선",
        "civic": "지역 시내 도심 시민 시장 일대 경찰 경찰서 공항 지방 시청 지검 지법 역 항",
        "speech": "기자 씨 특파원 의원 대표 감독 선수",
        "homonyms": """경기 공주 기장 예산 상주 영광 진주 구리 고령 장수 동안 수정
            강화 연수 인도 이란 가나 양산 경주 고양 화성 위해 지난""",
        "endings": """은 는 이 가 을 를 의 에 에서 에서는 에서도 에선 에는 로 으로 과 와 도
            까지 부터 지역 시내 시민 시장 경찰서 공항 시청 지검 지법 역 항""",
    },
    "zh": {"locatives": "在 于", "civic": "市 县 縣 区 區 省 州 镇 警"},
    "ja": {"civic": "市 県 区 町 村 都 府 駅 で 署", "speech": "氏 さ 被 容 選 監 社 首 議"},
}


@lru_cache(maxsize=256)
def grammar(language: str) -> Grammar:
    """An empty one for a language that has no table."""
    words = _WORDS.get(language, {})
    return Grammar(
        *(frozenset(map(fold, words.get(field, "").split())) for field in Grammar._fields)
    )
