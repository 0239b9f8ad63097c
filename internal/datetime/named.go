package datetime

import "slices"

const rfc3339Name = "rfc3339_lenient"

// The pieces of the built-in formats. "Strict" ones have fixed widths and "basic" ones no separators.
var (
	dash, colon, tee = literal("-"), literal(":"), literal("T")

	zone          = steps{{kind: zoneStep}}
	compactOffset = utcOffset(0, "Z")
	colonOffset   = utcOffset(withColons|needsMinutes, "Z")
	anyZone       = join(optional(zone), optional(compactOffset))

	decimals      = join(literal("."), fraction(1, 9))
	threeDecimals = join(literal("."), fraction(1, 3))
	anyDecimals   = join(optional(decimals), optional(literal(","), fraction(1, 9)))

	strictYear    = number(year, 4, 10, plusIfWide)
	strictDate    = join(strictYear, optional(dash, fixed(month, 2), optional(dash, fixed(day, 2))))
	strictDay     = join(dash, fixed(month, 2), dash, fixed(day, 2))
	strictOrdinal = join(strictYear, dash, fixed(dayOfYear, 3))
	strictWeek    = join(number(weekYear, 4, 10, plusIfWide), literal("-W"), fixed(week, 2))
	strictWeekday = join(strictWeek, dash, fixed(weekday, 1))
	strictHour    = fixed(hour, 2)
	strictMinute  = join(strictHour, colon, fixed(minute, 2))
	strictSecond  = join(strictMinute, colon, fixed(second, 2))
	strictAnyTime = join(strictHour, optional(colon, fixed(minute, 2), optional(colon, fixed(second, 2), anyDecimals)))
	wideYear      = number(year, 4, anyWidth, plusIfWide)

	looseDate    = join(number(year, 1, 5, minusOnly), optional(dash, upTo(month, 2), optional(dash, upTo(day, 2))))
	looseOrdinal = join(strictYear, dash, upTo(dayOfYear, 3))
	looseWeekday = join(number(weekYear, 4, 10, plusIfWide), literal("-W"), upTo(week, 2), dash, fixed(weekday, 1))
	looseHour    = upTo(hour, 2)
	looseMinute  = join(looseHour, colon, upTo(minute, 2))
	looseSecond  = join(looseMinute, colon, upTo(second, 2))
	looseTime    = join(looseMinute, optional(colon, upTo(second, 2), decimals))
	freeWeek     = join(free(weekYear), literal("-W"), free(week))

	basicDate       = join(number(year, 4, 4, minusOnly), fixed(month, 2), fixed(day, 2))
	basicSecond     = join(strictHour, fixed(minute, 2), fixed(second, 2))
	basicWeekday    = join(literal("W"), upTo(week, 2), free(weekday))
	basicWeek       = join(free(weekYear), basicWeekday)
	strictBasicWeek = join(fixed(weekYear, 4), basicWeekday)
)

// named holds the built-in formats. Their irregularities are the server's.
var named = map[string][]layout{
	"epoch_millis": {{shortcut: millisShortcut}},
	"epoch_second": {{shortcut: secondsShortcut}},
	rfc3339Name:    rfc3339(),

	"iso8601":                         iso(strictISOShortcut, strictDate, optional(tee, optional(strictAnyTime), anyZone)),
	"strict_date_optional_time":       iso(strictISOShortcut, strictDate, optional(tee, optional(strictAnyTime, anyZone))),
	"strict_date_optional_time_nanos": iso(strictISOShortcut, strictDate, optional(tee, strictSecond, anyDecimals, anyZone)),
	"date_optional_time": iso(isoShortcut, looseDate, optional(tee, optional(looseHour,
		optional(colon, upTo(minute, 2), optional(colon, upTo(second, 2)), anyDecimals, anyZone)))),

	"strict_year":                             one(strictYear),
	"strict_year_month":                       one(strictYear, dash, fixed(month, 2)),
	"strict_year_month_day":                   one(strictDate),
	"strict_date":                             {{steps: join(strictYear, strictDay), overflow: carryOverflow}},
	"strict_date_hour":                        clamped(wideYear, strictDay, tee, strictHour),
	"strict_date_hour_minute":                 clamped(wideYear, strictDay, tee, strictMinute),
	"strict_date_hour_minute_second":          clamped(wideYear, strictDay, tee, strictSecond),
	"strict_date_hour_minute_second_fraction": one(strictDate, tee, strictSecond, decimals),
	"strict_date_hour_minute_second_millis":   one(strictDate, tee, strictSecond, decimals),
	"strict_date_time":                        zoned(strictDate, tee, strictSecond, optional(decimals)),
	"strict_date_time_no_millis":              zoned(strictDate, tee, strictSecond),
	"strict_hour":                             clamped(strictHour),
	"strict_hour_minute":                      clamped(strictMinute),
	"strict_hour_minute_second":               one(strictSecond),
	"strict_hour_minute_second_fraction":      one(strictSecond, decimals),
	"strict_hour_minute_second_millis":        one(strictSecond, decimals),
	"strict_time":                             zoned(strictSecond, decimals),
	"strict_time_no_millis":                   zoned(strictSecond),
	"strict_t_time":                           zoned(tee, strictSecond, decimals),
	"strict_t_time_no_millis":                 zoned(tee, strictSecond),
	"strict_ordinal_date":                     one(strictOrdinal),
	"strict_ordinal_date_time":                zoned(strictOrdinal, tee, strictMinute, optional(colon, fixed(second, 2), decimals)),
	"strict_ordinal_date_time_no_millis":      zoned(strictOrdinal, tee, strictSecond),
	"strict_weekyear":                         one(number(weekYear, 4, 10, plusIfWide)),
	"strict_weekyear_week":                    one(strictWeek),
	"strict_weekyear_week_day":                one(strictWeek, dash, free(weekday)),
	"strict_week_date":                        anyCase(one(strictWeekday)),
	"strict_week_date_time":                   anyCase(zoned(strictWeekday, tee, strictSecond, decimals)),
	"strict_week_date_time_no_millis":         anyCase(zoned(strictWeekday, tee, strictSecond)),
	"strict_basic_week_date":                  one(strictBasicWeek),
	"strict_basic_week_date_time":             zoned(strictBasicWeek, tee, basicSecond, decimals),
	"strict_basic_week_date_time_no_millis":   zoned(fixed(weekYear, 4), literal("W"), fixed(week, 2), free(weekday), tee, basicSecond),

	"year":                             one(free(year)),
	"year_month":                       one(free(year), dash, free(month)),
	"year_month_day":                   one(free(year), dash, free(month), dash, free(day)),
	"date":                             one(looseDate),
	"date_hour":                        one(looseDate, tee, looseHour),
	"date_hour_minute":                 one(looseDate, tee, looseMinute),
	"date_hour_minute_second":          one(looseDate, tee, looseSecond),
	"date_hour_minute_second_fraction": one(looseDate, tee, looseSecond, decimals),
	"date_hour_minute_second_millis":   one(looseDate, tee, looseSecond, threeDecimals),
	"date_time":                        endings(join(looseDate, tee, looseTime), colonOffset, compactOffset),
	"date_time_no_millis": endings(join(looseDate, tee, looseMinute, optional(colon, upTo(second, 2))),
		colonOffset, compactOffset, optional(zone)),
	"hour":                        one(looseHour),
	"hour_minute":                 one(looseMinute),
	"hour_minute_second":          one(looseSecond),
	"hour_minute_second_fraction": one(looseSecond, decimals),
	"hour_minute_second_millis":   one(looseSecond, threeDecimals),
	"time":                        zoned(looseSecond, decimals),
	"time_no_millis":              zoned(looseSecond),
	"t_time":                      zoned(tee, looseSecond, decimals),
	"t_time_no_millis":            zoned(tee, looseSecond),
	"ordinal_date":                one(looseOrdinal),
	"ordinal_date_time":           zoned(looseOrdinal, tee, looseTime),
	"ordinal_date_time_no_millis": zoned(looseOrdinal, tee, looseSecond),
	"weekyear":                    one(free(weekYear)),
	"weekyear_week":               one(freeWeek),
	"weekyear_week_day":           one(freeWeek, dash, free(weekday)),
	"week_date":                   one(looseWeekday),
	"week_date_time":              zoned(looseWeekday, tee, looseSecond, decimals),
	"week_date_time_no_millis":    zoned(looseWeekday, tee, looseSecond),

	"basic_date":                        one(number(year, 1, 4, minusOnly), upTo(month, 2), upTo(day, 2)),
	"basic_date_time":                   zoned(basicDate, tee, basicSecond, decimals),
	"basic_date_time_no_millis":         zoned(basicDate, tee, basicSecond),
	"basic_time":                        zoned(basicSecond, decimals),
	"basic_time_no_millis":              zoned(basicSecond),
	"basic_t_time":                      append(one(tee, basicSecond, decimals, zone), clamped(tee, basicSecond, decimals, compactOffset)...),
	"basic_t_time_no_millis":            zoned(tee, basicSecond),
	"basic_ordinal_date":                one(wideYear, fixed(dayOfYear, 3)),
	"basic_ordinal_date_time":           zoned(number(yearOfEra, 4, anyWidth, plusIfWide), fixed(dayOfYear, 3), tee, basicSecond, decimals),
	"basic_ordinal_date_time_no_millis": zoned(wideYear, fixed(dayOfYear, 3), tee, basicSecond),
	"basic_week_date":                   one(basicWeek),
	"basic_week_date_time":              zoned(basicWeek, tee, basicSecond, decimals),
	"basic_week_date_time_no_millis":    zoned(basicWeek, tee, basicSecond),
}

func one(parts ...steps) []layout { return []layout{{steps: join(parts...)}} }

func iso(s shortcut, parts ...steps) []layout { return []layout{{steps: join(parts...), shortcut: s}} }

func clamped(parts ...steps) []layout {
	return []layout{{steps: join(parts...), overflow: clampOverflow}}
}

// endings returns a layout for each way that start may end.
func endings(start steps, ends ...steps) (layouts []layout) {
	for _, end := range ends {
		layouts = append(layouts, one(start, end)...)
	}
	return layouts
}

func zoned(parts ...steps) []layout { return endings(join(parts...), zone, compactOffset) }

func anyCase(layouts []layout) []layout {
	for i := range layouts {
		layouts[i].foldCase = true
	}
	return layouts
}

// rfc3339 rejects more than nine decimals, where the server sometimes reads a wrong fraction.
func rfc3339() []layout {
	date := join(fixed(year, 4), strictDay)
	end := utcOffset(withColons|needsMinutes|noMinusZero, "Z")
	timed := func(separator steps) []layout {
		return endings(join(date, separator, strictMinute),
			join(optional(colon, fixed(second, 2), optional(decimals)), end),
			join(colon, fixed(second, 2), literal(","), fraction(1, 9), end))
	}
	return anyCase(slices.Concat(timed(tee), timed(literal(" ")), one(date), one(fixed(year, 4), optional(dash, fixed(month, 2)))))
}
