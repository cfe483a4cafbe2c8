"""The words that cells use for nothing, yes, no, months and weekdays. All in lower case and without accents."""

from schemagate_dagster.values.parsing.sql import one_of

MISSING = (
    "",
    "-",
    "--",
    "---",
    "–",
    "—",
    ".",
    "n/a",
    "n.a.",
    "na",
    "#n/a",
    "nan",
    "nat",
    "null",
    "(null)",
    "none",
    "\\n",
)
TRUE = "true t yes y 1 1.0 on ja j wahr waar oui vrai si sim vero verdadero verdadeiro tak sant"
FALSE = "false f no n 0 0.0 off nein nee nej nei falsch onwaar non faux nao falso nie falskt"

# English, German, French, Spanish, Italian, Portuguese, Dutch, the Scandinavian languages and Polish.
_MONTHS = (
    "jan january januar janner jaen janv janvier ene enero gen gennaio janeiro januari sty styczen stycznia",
    "feb february februar febr fev fevr fevrier febrero febbraio fevereiro februari lut luty lutego",
    "mar march marz maerz mrz mars marzo marco maart mrt marts marzec marca",
    "apr april avr avril abr abril aprile kwi kwiecien kwietnia",
    "may mai mayo mag maggio maio mei maj maja",
    "jun june juni juin junio giu giugno junho cze czerwiec czerwca",
    "jul july juli juil juill juillet julio lug luglio julho lip lipiec lipca",
    "aug august aou aout ago agosto augustus augusti sie sierpien sierpnia",
    "sep sept september septembre septiembre setiembre set settembre setembro wrz wrzesien wrzesnia",
    "oct october okt oktober octobre octubre ott ottobre out outubro paz pazdziernik pazdziernika",
    "nov november novembre noviembre novembro lis listopad listopada",
    "dec december dez dezember decembre dic diciembre dicembre dezembro des desember gru grudzien grudnia",
)
# Romanian, Czech, Finnish and Hungarian.
_MORE_MONTHS = (
    "ianuarie ian leden ledna tammikuu tammikuuta",
    "februarie unor unora helmikuu helmikuuta",
    "martie brezen brezna maaliskuu maaliskuuta marcius",
    "aprilie duben dubna huhtikuu huhtikuuta aprilis",
    "kveten kvetna toukokuu toukokuuta majus",
    "iunie iun cerven cervna kesakuu kesakuuta junius",
    "iulie iul cervenec cervence heinakuu heinakuuta julius",
    "srpen srpna elokuu elokuuta augusztus",
    "septembrie zari syyskuu syyskuuta szeptember",
    "octombrie rijen rijna lokakuu lokakuuta",
    "noiembrie listopadu marraskuu marraskuuta",
    "decembrie prosinec prosince joulukuu joulukuuta",
)
MONTHS = {
    name: number for year in (_MONTHS, _MORE_MONTHS) for number, names in enumerate(year, 1) for name in names.split()
}
WEEKDAYS = (
    "mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday "
    "mo di mi do fr sa so montag dienstag mittwoch donnerstag freitag samstag sonntag "
    "lun mar mer jeu ven sam dim lundi mardi mercredi jeudi vendredi samedi dimanche "
    "mie jue vie sab dom lunes martes miercoles jueves viernes sabado domingo "
    "gio lunedi martedi mercoledi giovedi venerdi sabato domenica "
    "segunda-feira terca-feira quarta-feira quinta-feira sexta-feira "
    "ma wo vr za zo maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"
)


def missing_sql(text: str) -> str:
    """Whether the text says that there is no value. Only fields that are not strings ask."""
    return f"({text} IS NULL OR {one_of(f'lower({text})', MISSING)})"


def boolean_sql(text: str) -> str:
    word = f"strip_accents(lower({text}))"
    return f"CASE WHEN {one_of(word, TRUE.split())} THEN true WHEN {one_of(word, FALSE.split())} THEN false END"
