package script

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes random programs, most of which compile and end.
type generator struct {
	*rand.Rand
	// fields has expressions that read a document, if there is one. plain leaves out strings and collections.
	fields []string
	plain  bool
	names  int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces I (an integer), N (a number), B (a boolean), S (a string) and L (a list), each after
// a dollar, in one of the patterns.
func (g *generator) fill(depth int, patterns ...string) string {
	parts := strings.Split(g.pick(patterns...), "$")
	for i, part := range parts[1:] {
		kinds := map[byte]func(int) string{'I': g.integer, 'N': g.number, 'B': g.boolean, 'S': g.text, 'L': g.list}
		parts[i+1] = kinds[part[0]](depth-1-g.IntN(2)) + part[1:]
	}
	return strings.Join(parts, "")
}

func (g *generator) integer(depth int) string {
	if depth <= 0 {
		return g.pick("1", "2", "7", "-3", "33", "2147483647", "5L", "-9223372036854775807L", "i", "l", "b", "c", "di", "di", "params.i", "params.big")
	}
	if !g.plain && g.IntN(6) == 0 {
		return g.fill(depth, "$S.length()", "$S.indexOf($S)", "$L.size()", "$L.indexOf($N)", "$S.compareTo($S)", "$S.hashCode()", "m.size()")
	}
	// The server compiles a typed variable's >>= with a def operand into invalid bytecode, hence that cast.
	return g.fill(depth, "($I "+g.pick("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>")+" $I)", "($I "+g.pick("+", "*")+" $I)",
		"("+g.pick("-", "~", "+")+" $I)", "(("+g.pick("int", "long", "short", "byte")+") ($N))", "($B ? $I : $I)", "Math.round($N)",
		"("+g.pick("i", "l", "b", "di")+g.pick("++", "--", " += $N", " *= $I", " >>= (int) ($I)", " ^= $I")+")")
}

func (g *generator) number(depth int) string {
	switch {
	case g.fields != nil && g.IntN(3) == 0:
		return g.pick(g.fields...)
	case g.IntN(3) == 0:
		return g.integer(depth)
	case depth <= 0:
		return g.pick("0.1", "2.5", "-1.5f", "0.3f", "1e10", "1.0E-5", "f", "d", "dn", "dn", "params.d")
	}
	return g.fill(depth, "($N "+g.pick("+", "-", "*", "/", "%")+" $N)", "($N "+g.pick("+", "*")+" $N)", "(- $N)", "($B ? $N : $N)",
		"(("+g.pick("float", "double", "def")+") ($N))", "Math."+g.pick("abs", "floor", "ceil", "sqrt", "rint", "signum")+"($N)",
		"Math."+g.pick("min", "max")+"($N, $N)", "("+g.pick("f", "d", "dn")+g.pick(" += $N", " /= $N", "++")+")")
}

func (g *generator) boolean(depth int) string {
	if !g.plain && g.IntN(4) == 0 {
		return g.fill(depth, "$S.contains($S)", "($S == $S)", "$L.contains($N)", "($L == $L)", "m.containsKey($S)", "$S.endsWith($S)",
			"(((def) ($N)) instanceof "+g.pick("Integer", "Long", "Float", "Double", "Byte", "Number")+")")
	}
	if depth > 0 && g.IntN(2) == 0 {
		return g.fill(depth, "($B && $B)", "($B || $B)", "(!$B)", "($B != $B)")
	}
	return g.fill(depth, "("+g.pick("i", "d", "di", "dn", "($N + l)")+" "+g.pick("<", "<=", ">", ">=", "==", "!=")+" $N)")
}

func (g *generator) text(depth int) string {
	if depth <= 0 {
		return g.pick("'a'", "'Ab é'", "''", "'1'", "s", "params.s")
	}
	return g.fill(depth, "($S + $N)", "($N + $S)", "($S + $B)", "($S + $L)", "$S.toUpperCase()", "$S.trim()", "$S.replace($S, $S)",
		"($S + 'xyz').substring(1, 3)", "($B ? $S : $S)", "String.valueOf($N)", "('' + (m[$S] ?: $S))")
}

func (g *generator) list(depth int) string {
	return g.fill(depth, "list", "list", "[$N, $I]", "new ArrayList(list)", "params.list")
}

func (g *generator) statement(depth int) string {
	block := func() string { return "{ " + g.statement(depth-1) + " " + g.statement(depth-1) + " }" }
	g.names++
	switch name, choice := fmt.Sprint("v", g.names), g.IntN(10); {
	case depth > 0 && choice < 2:
		return "if (" + g.boolean(2) + ") " + block() + " else " + block()
	case choice == 2:
		return g.fill(3, "if ($B) { return $N }")
	case depth > 0 && choice == 3 && !g.plain:
		return strings.ReplaceAll(g.fill(2, "for (int @ = 0; @ < 4; @++) { if ($B) continue; i += @; ", "for (def @ : [$N, $N]) { dn = @; if ($B) break; "), "@", name) +
			g.statement(depth-1) + " }"
	case depth > 0 && choice < 6 && g.plain:
		head := g.pick("for (int @ = 0; @ < 2; @++) { i += @;", "for (def @ : doc['some']) { d += @;", "for (@ in params.list) { l *= @;",
			"for (int @ = 0; @ < doc['some'].length; ++@) { f -= doc['some'][@];", "for (long @ = doc['n'].value % 6; @ > 0; @--) { b++;",
			"for (int @ = 0; @ < 3; @++) { if (@ > doc['some'].size()) break;")
		return strings.ReplaceAll(head, "@", name) + g.fill(2, "", "if ($B) continue;", "if ($B) { l++; break }") + g.statement(depth-1) + " }"
	case choice < 7 && !g.plain:
		return g.fill(3, "s += $N;", "s = $S;", "list.add($N);", "list[0] += $I;", "list[-1] = $N;", "m[$S] = $N;", "m.put($S, $S);", "m.remove($S);",
			"m.k = $N;", "list.removeIf(e -> e > 7); list.add(1);")
	}
	return g.fill(4, "di = $I;", "dn = $N;", "d = $N;", "l = $I;", "i = (int) ($N);", "f *= $N;", "b -= $N;", "dn -= $N;", "di <<= $I;", "c++;")
}

// body returns declarations and statements, to which the caller adds a result.
func (g *generator) body() string {
	source := "int i = 12; long l = 1234567890123L; byte b = 100; char c = (char) 'c'; float f = 1.1f; double d = -7.25; def di = 5; def dn = 0.7f; "
	if !g.plain {
		source += "String s = 's'; " + g.pick("List", "def") + " list = [4, 2.5]; " + g.pick("Map", "def") + " m = ['a': 1]; "
	}
	for range g.IntN(5) {
		source += g.statement(2) + " "
	}
	return source
}
