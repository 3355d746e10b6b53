"""Keeping an English negation, whose loss turns a message into its opposite."""

import re
from functools import cache

from hf_syncmt.languages import base_language

_CONTRACTION = re.compile(r"\b([A-Za-z]+)n['’]t\b( (?:I|you|we|they|he|she|it|there)\b)?", re.IGNORECASE)
_IRREGULAR = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
# Not the Unix account of that name.
_NOBODY = re.compile(r"""(?<![\w"'“‘])(?<![Uu]ser )(?<![Gg]roup )(?<! as )([Nn])obody\b(?! user| group)""")
_STRESSED = re.compile(r"\b(?:CANNOT|NEVER|(?<=[a-z] )NOT(?= [a-z]))\b")
# People often translate the phrases that are left out here without a negation: "or not", "no thanks".
_NEGATION = re.compile(
    r"\b(?:(?<!or )not(?! (?:only|just|now|before|after|enough|equal|more|less)\b)|cannot|never|\w+n['’]t"
    r"|no(?:body|thing|where|[ -]one)|none(?= of)|neither"
    r"|no(?= [a-z]{3})(?! (?:longer|more|less|thanks|matter)\b))\b",
    re.IGNORECASE,
)

# For each language: the grammatical negations, which a second search favours; and then the other words that
# can carry one, such as "failed" or "invalid". A hyphen stands for the rest of a word.
_WORDS = {
    "de": (
        "nicht kein keine keinen keiner keinem keines nie niemals nichts",
        "un[^dts]- unt[äa]- uns[ip]- nicht- -los -lose- ohne fehl- -fehler- weder nein niemand- nirgend- "
        "kein- nur erst verboten deaktiv- inaktiv- inkomp- außer- vergessen gescheitert verhinder- "
        "vermeid- ignor- ausschalt- ausblend- abgelehnt verweiger- falsch- blockier- gesperrt",
    ),
    "es": (
        "no nunca ningún ninguna ninguno nada sin",
        "ni nadie jamás tampoco imposible in[acdevh]- impos- des[achi]- falt- fall- error- solo sólo "
        "evit- prohib- carec- omit- ignor- mal rechaz- bloque- ocult- irre- il[ei]- distint- diferente-",
    ),
    "fr": (
        "ne n pas aucun aucune jamais non",
        "sans rien personne "
        "ni nul- impossible in[acdefhtuv]- im[mp]- ill- dés[a]- échec échou- manqu- erreur "
        "absen- hors évit- interdit- ignor- uniquement seul- mal mauvais- irré- refus- bloqu- masqu- "
        "différen- dépourvu- in[sé]- déconn- omettr-",
    ),
    "it": (
        "non nessun nessuna nessuno mai",
        "no né senza niente nulla impossibil- in[acdeosuv]- dis[a]- sconosciut- manca- errat- error- "
        "fallit- assen- solo evit- vietat- ignor- alcun- ne[as]- irre- illi- divers- blocca- nega- "
        "nascond- priv[oaie]",
    ),
    "pt": (
        "não nenhum nenhuma nunca",
        "nem sem nada ninguém jamais impossível in[acdevs]- des[achn]- falh- falt- erro- ausen- apenas "
        "somente só evit- proib- ignor- bloque- irre- il[ei]- diferente- negad- ocult- mal in[efo]-",
    ),
    "ro": (
        "nu niciun nicio niciodată",
        "nici- nimic nimeni fără n ne- in[acdev]- imposibil- dez- eșu- eşu- eșec- lips- eroare doar numai "
        "evit- interzis- ignor- non- ire- diferit- inut- bloc- ascun-",
    ),
    "nl": (
        "niet geen nooit",
        "nee niets niks niemand nergens noch zonder on[^dz]- ondu- -loos -loze mislukt- fout- alleen pas "
        "uitgeschakeld verboden voorkom- neg[e]-",
    ),
    "sv": (
        "inte ingen inget inga aldrig",
        "ej icke nej ingen- utan varken o[abfgiklmstvä]- sakna- misslyck- fel- in[ak]- endast bara "
        "undvik- förhindra- ignor- -lös- dölj- blocker- sluta-",
    ),
    "pl": (
        "nie brak nigdy",
        "nie- bez- ani nic nikt żad- brak- błąd błęd- wyłącz- tylko zabron- unik- ignor- pomi- różn- "
        "odm[oó]w- -blok- ukry-",
    ),
    "cs": (
        "není nelze nejsou žádné žádný žádná nikdy",
        "ne- bez- ani nic ni[kč]- žádn- chyb- selh- pouze jen zak[aá]z- vypnut- ignor- zákaz- -blok- "
        "skr[yý]-",
    ),
    "ru": (
        "не нет нельзя невозможно никогда",
        "не- ни ни[кчг]- бе[зс]- отсутств- ошибк- сбой запре- только отключ- выключ- избе- игнор- пропус- "
        "скры- -блокир- отлича- отказ- отклон-",
    ),
    "uk": (
        "не немає неможливо ніколи",
        "не- ні ні[кчдхя]- жодн- без- відсутн- помилк- бракує заборон- лише тільки вимкн- уник- ігнор- "
        "пропус- збій -блок- прихов- відмов-",
    ),
    "tr": (
        "değil yok asla",
        "değil- yok- hiç- hayır -m[ae][dzmynks]- -m[ae] -m[ıiuü]yor- -s[ıiuü]z- -m[ae]l[ıi]- dışı- hata- "
        "eksik- yalnızca sadece",
    ),
    "id": (
        "tidak bukan jangan belum tak",
        "tanpa tiada gagal non- hanya dilarang abaikan hindari kesalahan galat mati- -matikan -blokir "
        "-tolak salah sembunyi-",
    ),
    "vi": (
        "không chưa đừng",
        "chẳng lỗi thiếu thất vô chỉ tắt cấm tránh sai bỏ ko chối chặn ẩn mất ngừng",
    ),
    "ar": (
        "لا لم لن ليس غير",
        "-لا -لم -لن -ليس- -لست- -غير -عدم- -دون -تعذ- -فشل- -خطأ ما أبد- مطلق- -إيقاف -مجهول- فقط لا- "
        "-رفض- -حظر- -إخفاء",
    ),
    "ja": (
        "-ません- -ない- -なし-",
        "-な[くかけ]- -[ずぬ]- -[不無未非]- -失敗- -エラー- -禁止- -以外- -のみ- -いいえ- "
        "-オフ- -防[止ぐ]- -ませ- -なさ- -拒否- -ブロック- -解除- -停止- -除- -異な- -誤- "
        "-欠-",
    ),
    "ko": (
        "-않- -없- -못-",
        "안 -아[니닙닌님닐]- -[불미비무]- -마[세십시]- -말[고아]- -실패- -오류- -금지- "
        "-안[함됨되됩]- -중지- -차단- -거부- -잘못- -누락- -부족- -부적- -제외- -해제- -금물- "
        "-끊- -안돼- -말아- -모르- -모름- -[중방]단-",
    ),
    "zh": (
        "-[不没沒未无無]-",
        "-[非勿别別否莫]- -失[败敗]- -[错錯][误誤]- -禁[止用]- -缺[少失乏]- -[仅僅只才]- "
        "-[避以]免- -忽略- -停[止用]- -拒[绝絕]- -阻止- -封鎖- -[隐隱]藏- -[关關][闭閉]-",
    ),
}


def spell_out_negations(text: str) -> str:
    """English text with "isn't" as "is not", "nobody" as "no one", and a stressed NOT in small letters.

    Models lose fewer negations in these forms.
    """

    def spell_out(found: re.Match[str]) -> str:
        written, subject = found[1], found[2] or ""
        verb = _IRREGULAR.get(written.lower(), written.lower())
        verb = (
            verb.capitalize() if written[0].isupper() and (written.istitle() or not found.start()) else verb
        )
        # In a question, the subject comes between the two.
        return verb + "not" if verb.lower() == "can" and not subject else f"{verb}{subject} not"

    text = _NOBODY.sub(r"\1o one", _CONTRACTION.sub(spell_out, text))
    return _STRESSED.sub(lambda found: found[0].lower(), text)


def lacks_negation(source: str, translation: str, languages: tuple[str, str]) -> bool:
    """Whether `source` is English and negative, and `translation` has no word that could say so.

    `languages` are those of the two texts. A target that has no list of words is never said to lack one.
    """
    target = base_language(languages[1])
    if target not in _WORDS or base_language(languages[0]) != "en" or not _NEGATION.search(source):
        return False
    if any(name in source and name in translation for name in ("NOT", "nobody")):  # An operator, an account.
        return False
    return not _pattern(" ".join(_WORDS[target])).search(translation)


def negation_words(language: str) -> re.Pattern[str]:
    """Matches a grammatical negation of `language`, with the space before it if it needs one."""
    words = _WORDS[base_language(language)][0].split()
    return re.compile(
        "|".join(w.replace("-", ".*") if w[0] == "-" else f" {w}" for w in words), re.IGNORECASE
    )


@cache
def _pattern(words: str) -> re.Pattern[str]:
    forms = (r"\b" * (w[0] != "-") + w.strip("-") + r"\b" * (w[-1] != "-") for w in words.split())
    return re.compile("|".join(forms), re.IGNORECASE)
