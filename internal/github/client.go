package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"proofgate/internal/evidence"
)

const (
	// GitHub itself gives up on a request after ten seconds.
	requestTimeout = 15 * time.Second
	// slowestUpload, in bytes a second, gives a large request more time.
	slowestUpload = 100_000
	pageSize      = 100
	maxPages      = 100
)

// client calls one repository's REST API.
type client struct {
	rest       *gh.Client
	repository string
	token      secret
	// unusable is why no request can be made, if none can.
	unusable error
	retrier
}

func newClient(repository string, token secret) *client {
	c := &client{rest: gh.NewClient(&http.Client{CheckRedirect: checkRedirect}), repository: repository, token: token, retrier: newRetrier()}
	if token != "" {
		c.rest = c.rest.WithAuthToken(string(token))
	}
	c.rest.UserAgent = "proofgate/" + evidence.ToolVersion
	if address := os.Getenv("GITHUB_API_URL"); address != "" {
		if c.rest.BaseURL, c.unusable = url.Parse(strings.TrimSuffix(address, "/") + "/"); c.unusable != nil {
			c.unusable = fmt.Errorf("GITHUB_API_URL: %w", c.unusable)
		}
	}
	if strings.Count(repository, "/") != 1 {
		c.unusable = errors.New("GITHUB_REPOSITORY is not set to owner/name")
	}
	return c
}

// checkRedirect keeps the token from another host, and a write from becoming a read that seems to succeed.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const most = 5
	if first := earlier[0]; len(earlier) > most || next.Method != first.Method || next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme {
		return http.ErrUseLastResponse
	}
	return nil
}

// once makes one request, to a path under the repository. body and answer may be nil.
func (c *client) once(ctx context.Context, method, path string, body, answer any) (*gh.Response, error) {
	if c.unusable != nil {
		return nil, permanent{c.unusable}
	}
	timeout := requestTimeout
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, permanent{err}
		}
		body, timeout = json.RawMessage(c.token.redact(string(data))), timeout+time.Duration(len(data)/slowestUpload)*time.Second
	}
	request, err := c.rest.NewRequest(method, "repos/"+c.repository+"/"+path, body)
	if err != nil {
		return nil, permanent{err}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := c.rest.Do(ctx, request, answer)
	if accepted, is := errors.AsType[*gh.AcceptedError](err); is {
		_ = json.Unmarshal(accepted.Raw, answer) // The request was taken, whatever the receipt says.
		return response, nil
	}
	return response, err
}

// call makes a request that does no harm if it is repeated.
func (c *client) call(ctx context.Context, method, path string, body, answer any) error {
	return c.retry(ctx, func() error {
		_, err := c.once(ctx, method, path, body, answer)
		return err
	})
}

// write makes a request that must take effect only once. A failure may have come after GitHub
// applied it, so it is repeated only when applied has said that it was not.
func (c *client) write(ctx context.Context, method, path string, body, answer any, applied func() (bool, error)) error {
	inDoubt := false
	return c.retry(ctx, func() error {
		if inDoubt {
			if done, err := applied(); done || err != nil {
				return err
			}
		}
		_, err := c.once(ctx, method, path, body, answer)
		inDoubt = statusOf(err) == 0 || statusOf(err) >= http.StatusInternalServerError
		return err
	})
}

// listAll reads every page of a list.
func listAll[T any](ctx context.Context, c *client, path string, filter url.Values) (all []T, err error) {
	query := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	maps.Copy(query, filter)
	for range maxPages {
		var page []T
		var response *gh.Response
		if err := c.retry(ctx, func() (err error) {
			page = nil
			response, err = c.once(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page)
			return err
		}); err != nil {
			return all, err
		}
		all = append(all, page...)
		if response.NextPage == 0 && response.After == "" {
			return all, nil
		}
		query.Set("page", strconv.Itoa(cmp.Or(response.NextPage, 1)))
		if response.After != "" {
			query.Set("after", response.After)
		}
	}
	return all, permanent{fmt.Errorf("the list has more than %d pages", maxPages)}
}
