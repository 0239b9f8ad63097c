package rest

import (
	"encoding/base64"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestCredentials(t *testing.T) {
	h := newHandler(t, func(c *Config) {
		c.Access.Credentials = []Credential{
			Password("admin", "s:ecret", false), Password("reader", "open", true), APIKey("id:key", false), APIKey("cmVhZA==", true),
		}
	})
	encoded := func(scheme, text string) string {
		return "Authorization: " + scheme + " " + base64.StdEncoding.EncodeToString([]byte(text))
	}
	check(t, call(h, "GET /", ""), 401, "missing authentication", "Www-Authenticate: Basic", "Www-Authenticate: ApiKey")
	check(t, call(h, "GET /no/such/api", ""), 401)
	for _, wrong := range []string{
		encoded("Basic", "admin:open"), encoded("Basic", "admin:s:ecre"), encoded("Basic", "id:key"), encoded("ApiKey", "admin:s:ecret"),
		encoded("Bearer", "id:key"), "Authorization: Basic",
	} {
		check(t, call(h, "GET /", "", wrong), 401, "unable to authenticate")
	}
	for _, writer := range []string{encoded("basic", "admin:s:ecret"), encoded("ApiKey", "id:key")} {
		check(t, call(h, "DELETE /a", "", writer, "Host: search.example"), 200)
		check(t, call(h, "POST /_refresh", "", writer, "Origin: http://page.example"), 403, "web page")
	}
	for _, reader := range []string{encoded("Basic", "reader:open"), encoded("ApiKey", "read")} {
		check(t, call(h, "POST /_search", "{}", reader), 200)
		check(t, call(h, "DELETE /a", "", reader), 403, "[drop] is unauthorized")
		check(t, call(h, "GET /_refresh", "", reader), 403, "read-only")
	}
}

func TestNoWebPageReachesIt(t *testing.T) {
	h := newHandler(t, func(c *Config) { c.Access.Hosts = []string{"Search", "*.internal.example"} })
	for _, host := range []string{"localhost", "LOCALHOST.:1", "a.localhost:1", "127.0.0.1:9200", "[::1]:9200", "[::1]", "search:9200", "a.internal.example"} {
		check(t, call(h, "GET /", "", "Host: "+host), 200)
	}
	for _, host := range []string{"page.example:9200", "localhost.page.example", "127.0.0.1.page.example", "notlocalhost", "search.page.example"} {
		check(t, call(h, "GET /", "", "Host: "+host, "Origin: http://"+host, "Sec-Fetch-Site: same-origin"), 403, "--allow-host")
	}
	for _, line := range []string{"POST /_refresh", "GET /_refresh", "DELETE /a", "OPTIONS /a", "GET /_search"} {
		for _, header := range []string{"Origin: http://page.example", "Origin: null", "Origin: http://localhost:3000", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
			check(t, call(h, line, "", header), 403, "web page")
		}
		check(t, call(h, line, "", "Sec-Fetch-Site: none"), 200, "nosniff") // typed into the address bar
	}
	const browser = "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	for _, line := range []string{"GET /_refresh", "GET /_search", "HEAD /a/_doc/1?refresh"} {
		check(t, call(h, line, "", "Referer: http://page.example/a"), 403, "web page")
		check(t, call(h, line, "", "Host: 192.0.2.1:9200", browser), 403, "HTTPS or localhost")
		check(t, call(h, line, "", browser, "Sec-Fetch-Site: none"), 200)
		check(t, call(h, line, "", "User-Agent: Mozilla/5.0 (Windows NT 10.0; en-US) PowerShell/7.4.0"), 200)
	}
	check(t, call(h, "GET /", "", browser), 200)
}

func TestGuessingIsSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(t, func(c *Config) { c.Access.Credentials = []Credential{APIKey("right", false)} })
		try := func(key any, status int) {
			t.Helper()
			check(t, call(h, "GET /", "", fmt.Sprint("Authorization: ApiKey ", key)), status)
		}
		for range 2 * freeGuesses {
			try("outdated", 401)
			try("right", 200)
		}
		for guess := range freeGuesses - 1 {
			try(guess, 401)
		}
		try("wrong", 429)
		try("right", 429)
		time.Sleep(guessInterval)
		try("right", 200)
		try("wrong", 401)
		try("worse", 429)
	})
}

func TestGuessersAreToldApartAndBounded(t *testing.T) {
	var a attempts
	now := time.Now()
	for i := range freeGuesses {
		a.allow(fmt.Sprintf("[2001:db8::%d]:1", i), [32]byte{1, byte(i)}, false, now)
	}
	if a.allow("[2001:db8::ff]:2", [32]byte{}, true, now) || !a.allow("[2001:db8:1::]:1", [32]byte{}, true, now) {
		t.Error("an IPv6 client is not known by its network")
	}
	for i := range maxGuessers + 10 {
		a.allow(fmt.Sprintf("10.0.%d.%d:1", i>>8, i&255), [32]byte{1}, false, now)
	}
	if len(a.guessers) != maxGuessers {
		t.Errorf("%d addresses are remembered", len(a.guessers))
	}
}
