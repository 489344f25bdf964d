package llm

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/icdlab/icdlab/internal/version"
)

// shortestSecret keeps a placeholder key, such as "none", from being cut out of replies.
const shortestSecret = 12

// A link carries requests to one endpoint with its credentials. It works below
// http.Client, so it never follows a redirect.
type link struct {
	transport http.RoundTripper
	header    http.Header
	query     string
	// secrets must reach no file or message.
	secrets [][]byte
}

func parseBaseURL(raw string, p provider) (*url.URL, error) {
	if raw == "" {
		return nil, configErrorf("name an endpoint with --base-url, endpoint.base_url in the config or OPENAI_BASE_URL; or replay the cache with --offline")
	}
	base, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, configErrorf("--base-url must start with http:// or https://, as in http://127.0.0.1:8080/v1")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), chatPath)
	if base.Path == "" {
		base.Path = p.root
	}
	return base, nil
}

func newLink(cfg Config, base *url.URL, p provider, key string, transport http.RoundTripper) (*link, error) {
	l := &link{transport: transport, query: base.RawQuery, header: http.Header{"User-Agent": {"icdlab/" + version.Number}}}
	switch password, _ := base.User.Password(); {
	case base.User != nil:
		login := base64.StdEncoding.EncodeToString([]byte(base.User.Username() + ":" + password))
		l.header.Set("Authorization", "Basic "+login)
		l.hide(login)
		l.hide(password)
	case key != "" && p.name == "azure":
		l.header.Set("Api-Key", key)
	case key != "":
		l.header.Set("Authorization", "Bearer "+key)
	}
	l.hide(key)
	for name, values := range base.Query() {
		if namesSecret(name) {
			l.hide(values[0])
		}
	}
	for name, template := range cfg.Headers {
		unset := false
		value := os.Expand(template, func(variable string) string {
			value := os.Getenv(variable)
			unset = unset || value == ""
			l.hide(value)
			return value
		})
		if unset {
			return nil, configErrorf("the header %s names an environment variable that is not set", name)
		}
		l.header.Set(name, value)
	}
	for name, values := range l.header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
			return nil, configErrorf("the header %s holds a line break or another character that HTTP forbids", name)
		}
	}
	if transport == nil {
		l.transport = newTransport(hostOf(base), cfg.Concurrency)
	}
	return l, nil
}

// namesSecret tells a URL's credentials from its other parameters, such as a model or a
// department, whose values replies may hold by right. Azure's are called code and sig.
func namesSecret(parameter string) bool {
	return slices.ContainsFunc([]string{"key", "token", "secret", "auth", "pass", "credential", "code", "sig"}, func(word string) bool {
		return strings.Contains(strings.ToLower(parameter), word)
	})
}

func (l *link) hide(secret string) {
	if len(secret) >= shortestSecret {
		l.secrets = append(l.secrets, []byte(secret))
	}
}

// clean makes a server's text fit to store: valid UTF-8, with no secret of ours echoed in it.
func (l *link) clean(body []byte) []byte {
	if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	for _, secret := range l.secrets {
		if bytes.Contains(body, secret) {
			body = bytes.ReplaceAll(body, secret, []byte("[secret]"))
		}
	}
	return body
}

// read returns a response's body, cleaned, and closes it.
func (l *link) read(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(bounded(response.Body))
	if err != nil {
		return nil, err
	}
	return l.clean(body), nil
}

func bounded(body io.ReadCloser) io.ReadCloser { return http.MaxBytesReader(nil, body, maxBodyBytes) }

func isOversized(err error) bool { return errors.As(err, new(*http.MaxBytesError)) }

// Do sends a request that the caller does not use again.
func (l *link) Do(request *http.Request) (*http.Response, error) {
	maps.Copy(request.Header, l.header)
	if l.query != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+l.query, "&")
	}
	return l.transport.RoundTrip(request)
}

func newTransport(host string, connections int) *http.Transport {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	if isLoopback(host) {
		dialer.ControlContext = onlyLoopback
	}
	return &http.Transport{
		Proxy:               proxyFor,
		DialContext:         dialer.DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: connections,
		IdleConnTimeout:     90 * time.Second,
		WriteBufferSize:     32 << 10,
	}
}

// onlyLoopback keeps a resolver from pointing localhost at another machine.
func onlyLoopback(_ context.Context, _, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !target.Addr().IsLoopback() {
		return errors.New("localhost does not resolve to this machine")
	}
	return nil
}
