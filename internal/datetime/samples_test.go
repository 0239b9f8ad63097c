package datetime

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// patterns are formats that are not built-in names, each with its locale after an "@" if it has one.
var patterns = []string{
	Default.source, "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis", "yyyy-MM-dd||yyyy-dd-MM", "uuuu-MM-dd||uuuu-dd-MM",
	"yyyy-MM-dd HH:mm:ss||epoch_second", "8yyyyMMddHHmmssSSS", "uuuuMMdd[HH[mm[ss]]]", "yMd", "dMMyy", "d.M.y H:m:s", "yyy-D",
	"dd/MMM/yyyy:HH:mm:ss Z", "EEE, dd MMM uuuu HH:mm:ss XX", "EEE MMM d yyyy", "EEEE, MMMM d, yyyy h:mm a@en",
	"MMMM uuuu@en-US", "dd.MM.yyyy@de", "date@fr_FR", "yy-LL-dd kk:mm", "uuuu-MM-dd KK:mm[ a]", "uuuu-MM-dd HH a", "yyyy-MM-dd hh:mm",
	"yyyy-MM-dd'T'HH:mm:ss[.SSSSSS][.SSS]X", "uuuu-MM-dd HH:mmXXX", "yyyy-MM-dd HHXXXX", "uuuu-MM-dd[XXXXX]", "yyyy-MM-dd HH x",
	"yyyy-MM-dd HH xxx", "yyyy-MM-dd HH ZZZZZ", "yyyy-MM-dd HH:mm VV", "uuuu-MM-dd'['VV']'", "uuuu-MM-dd HH:mmXXX VV",
	"MM-dd", "MM/dd HH:mm", "yyyy", "yyyy-MM HH", "yyyy HH:mm", "yyyy dd", "HH:mm:ss.n", "uuuu-MM-dd HH ss", "uuuu-DDD MM", "uuuu-MM-dd DD",
	"YYYY-MM-dd", "YYYY-MM-dd HH:mm", "YYYY-'W'ww-e", "YY w", "YYYYww EEE", "uuuu yyyy-MM", "yyyy年M月d日", "h 'o''clock' a''",
}

func everyFormat() []string { return append(slices.Sorted(maps.Keys(named)), patterns...) }

func compileWithLocale(text string) (f *Format, locale string, err error) {
	format, locale, _ := strings.Cut(text, "@")
	f, err = Compile(format, locale)
	return f, locale, err
}

// sampler makes texts in and near a format.
type sampler struct{ *rand.Rand }

func newSampler(seed uint64) sampler { return sampler{rand.New(rand.NewPCG(seed, 0))} }

func (s sampler) pick(words string) string {
	list := strings.Split(words, "|")
	return list[s.IntN(len(list))]
}

func (s sampler) sample(f *Format) string {
	l := f.layouts[s.IntN(len(f.layouts))]
	text := s.write(l.steps)
	if l.steps == nil {
		text = s.pick("|||-") + fmt.Sprint(s.Uint64()>>s.IntN(64)) + s.pick("|||.|.5|.000001|.123456|.1234567|.5.|..|e3")
	}
	for s.IntN(3) == 0 {
		runes := []rune(text)
		at := s.IntN(len(runes) + 1)
		text = string(runes[:at]) + s.pick("||||0|0|1|2|3|6|9|-|+|:|.|,|T|t|Z|z|W|w| ") + string(runes[min(at+s.IntN(2), len(runes)):])
	}
	return text
}

var sampleRanges = [fieldCount][2]int{
	year: {1890, 2050}, yearOfEra: {1890, 2050}, weekYear: {1890, 2050}, month: {1, 12}, day: {1, 31}, dayOfYear: {1, 366},
	week: {1, 53}, weekday: {1, 7}, hour: {0, 23}, hourFrom1: {1, 24}, halfDayHour: {0, 11}, halfDayHourFrom1: {1, 12},
	minute: {0, 59}, second: {0, 59}, nano: {0, 999_999_999},
}

func (s sampler) write(row steps) (text string) {
	for _, step := range row {
		switch step.kind {
		case literalStep:
			text += step.text
		case numberStep:
			text += s.number(step)
		case fractionStep:
			text += fmt.Sprintf("%09d", s.IntN(1e9))[:step.least+s.IntN(step.most-step.least+1)]
		case nameStep:
			name := step.names[s.IntN(len(step.names))]
			text += name[:min(len(name), step.most)]
		case offsetStep:
			text += s.pick("Z|+00|+0000|+00:00|-00:00|+01|-0330|+0545|+01:00|-08:00|+18:00|-1801|+23:00|+010203|-01:02:03")
		case zoneStep:
			text += s.pick("Z|Z|+01:00|-09:30|+18:00|+19:00|+01:02:03|UTC|UT|GMT|GMT0|UTC+01:00|GMT-03|CET|EST|Zulu|Etc/GMT+10|" +
				"Europe/Paris|America/New_York|America/Sao_Paulo|Australia/Lord_Howe|asia/tokyo")
		case optionalStep:
			if s.IntN(4) > 0 {
				text += s.write(step.inner)
			}
		}
	}
	return text
}

func (s sampler) number(step step) string {
	least, most := sampleRanges[step.field][0], sampleRanges[step.field][1]
	n := least + s.IntN(most-least+1)
	switch s.IntN(24) {
	case 0, 1:
		n = least
	case 2, 3:
		n = most
	case 4:
		n = most + 1
	case 5:
		return s.pick("0|00|000|0000|-0001|-12345|+12345|+2020|+292278994|+999999999|-1420070400")
	}
	if step.base != 0 {
		n %= 100
	}
	return fmt.Sprintf("%0*d", max(step.least, s.IntN(3)), n)
}
