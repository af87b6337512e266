// The only file that includes Beast, which is slow to compile.
#include "http/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <algorithm>
#include <exception>
#include <optional>
#include <system_error>
#include <thread>
#include <unordered_set>

// NOLINTBEGIN(bugprone-unused-return-value): Asio returns the error code that it has also stored in its argument
namespace weir::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using boost::system::error_code;
using tcp = asio::ip::tcp;
using tcp_socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;
using std::chrono::milliseconds;

constexpr milliseconds parting_grace{1000};
constexpr milliseconds accept_retry{50};
constexpr int reading_steps = 16;  // before the other connections get their turn

class connection;

/// What connections share. Apart from `loop`, only the server's thread touches it.
struct site {
    server_options options;
    handler handle;
    std::shared_ptr<asio::io_context> loop = std::make_shared<asio::io_context>(1);
    std::unordered_set<connection*> connections = {};
    bool stopping = false;
};

/// Goes round reading, handling and writing, each under a deadline. Its pending operations keep it alive.
class connection : public std::enable_shared_from_this<connection> {
public:
    connection(site& home, tcp_socket socket) : site_(home), socket_(std::move(socket)), timer_(*home.loop) {
        site_.connections.insert(this);
    }
    connection(const connection&) = delete;
    connection& operator=(const connection&) = delete;
    ~connection() { site_.connections.erase(this); }

    void read() {
        if (site_.stopping) return close();
        keep_alive_ = head_ = false;
        auto& parser = parser_.emplace();
        parser.header_limit(site_.options.max_header_bytes);
        parser.body_limit(site_.options.max_body_bytes);
        enter(phase::reading, site_.options.transfer_deadline);
        take_input(parser);
    }

    void begin_stop() {
        if (phase_ == phase::reading) close();
        if (phase_ == phase::writing) enter(phase::writing, parting_grace);
    }

private:
    enum class phase : std::uint8_t { reading, handling, delaying, writing, parting, closed };
    using request_parser = wire::request_parser<wire::string_body>;

    /// A completion that is skipped if the connection has left the present phase. Its one type keeps Beast's
    /// templates from being instantiated for each caller.
    std::function<void(error_code, std::size_t)> then(std::function<void(error_code)> next) {
        return [self = shared_from_this(), phase = phase_, next = std::move(next)](error_code error, std::size_t) {
            if (self->phase_ == phase) next(error);
        };
    }

    void enter(phase next, milliseconds deadline) {
        phase_ = next;
        timer_.expires_after(deadline);
        timer_.async_wait([self = shared_from_this(), turn = ++turn_](error_code) {
            if (self->turn_ == turn) self->on_deadline();
        });
    }

    void on_deadline() {
        if (phase_ == phase::delaying) return write();
        if (phase_ == phase::handling) return refuse(504, "The answer took too long.\n");
        if (phase_ != phase::reading || buffer_.size() + (parser_ && parser_->got_some() ? 1 : 0) == 0) return close();
        error_code ignored;
        socket_.cancel(ignored);
        refuse(408, "The request took too long to arrive.\n");
    }

    /// Parses what has arrived in one go, and gives the buffer back, so that a crowd of clients does not make the
    /// server hold a half-read request for each. Beast 1.74 overlooks its body limit in read(), but not in read_some().
    void take_input(request_parser& parser) {
        buffer_.reserve(buffer_.max_size());
        error_code error;
        for (int step = 0; step < reading_steps && !error && !parser.is_done(); ++step) {
            wire::read_some(socket_, buffer_, parser, error);
        }
        buffer_.shrink_to_fit();
        if (error != asio::error::would_block && (error || parser.is_done())) return on_read(error, parser);
        const auto resume = [next = then([this, &parser](error_code failed) {
                                 failed ? close() : take_input(parser);
                             })](error_code failed = {}) { next(failed, 0); };
        if (error) return socket_.async_wait(tcp_socket::wait_read, resume);
        asio::post(*site_.loop, resume);
    }

    void on_read(error_code error, request_parser& parser) {
        if (!error) return dispatch(parser.release());
        if (error == wire::error::header_limit) return refuse_size(431, "header", site_.options.max_header_bytes);
        if (error == wire::error::body_limit) return refuse_size(413, "body", site_.options.max_body_bytes);
        if (error == wire::error::buffer_overflow) return refuse_size(431, "header", site_.options.max_header_bytes);
        const bool malformed = error.category() == make_error_code(wire::error::bad_method).category() &&
                               error != wire::error::end_of_stream;
        if (malformed) return refuse(400, "The request is not valid HTTP: " + error.message() + ".\n");
        close();
    }

    void dispatch(wire::request<wire::string_body> message) {
        keep_alive_ = message.keep_alive();
        head_ = message.method() == wire::verb::head;
        version_ = message.version();
        const std::string target(message.target());
        const std::size_t mark = std::min(target.find('?'), target.size());
        const request incoming{.method = head_ ? "GET" : std::string(message.method_string()),
                               .path = target.substr(0, mark),
                               .query = target.substr(std::min(mark + 1, target.size())),
                               .body = std::move(message.body())};
        enter(phase::handling, site_.options.answer_deadline);
        try {
            site_.handle(incoming, make_responder());
        } catch (const std::exception& error) {
            refuse(500, std::string(error.what()) + "\n");
        } catch (...) {
            refuse(500, "The handler failed.\n");
        }
    }

    responder make_responder() {
        return responder([loop = std::weak_ptr(site_.loop), self = weak_from_this(), turn = turn_](response answer) {
            const auto alive = loop.lock();
            if (!alive) return;
            asio::post(*alive, [self, turn, answer = std::move(answer)]() mutable {
                if (const auto waiting = self.lock(); waiting && waiting->turn_ == turn) {
                    waiting->answer(std::move(answer));
                }
            });
        });
    }

    void refuse_size(unsigned status, const std::string& part, std::size_t limit) {
        refuse(status, "The request's " + part + " is over the limit of " + std::to_string(limit) + " bytes.\n");
    }

    void refuse(unsigned status, std::string reason) { answer({.status = status, .body = std::move(reason)}); }

    void answer(response content) {
        outgoing_ = {};
        outgoing_.version(version_);
        outgoing_.result(content.status);
        outgoing_.set(wire::field::content_type, content.content_type);
        outgoing_.set("X-Content-Type-Options", "nosniff");
        outgoing_.set(wire::field::cache_control, "no-store");
        for (const auto& [name, value] : content.headers) outgoing_.set(name, value);
        outgoing_.content_length(content.body.size());
        if (!head_) outgoing_.body() = std::move(content.body);
        if (content.delay > milliseconds::zero()) return enter(phase::delaying, content.delay);
        write();
    }

    void write() {
        outgoing_.keep_alive(keep_alive_ && !site_.stopping);
        enter(phase::writing, site_.stopping ? parting_grace : site_.options.transfer_deadline);
        wire::async_write(socket_, outgoing_, then([this](error_code error) {
                              if (error) return close();
                              const bool again = outgoing_.keep_alive();
                              outgoing_ = {};
                              again ? read() : part();
                          }));
    }

    /// Closing with unread input sends a reset, which can destroy the answer before the client has read it.
    void part() {
        error_code ignored;
        socket_.shutdown(tcp_socket::shutdown_send, ignored);
        enter(phase::parting, parting_grace);
        discard_input();
    }

    void discard_input() {
        buffer_.clear();
        socket_.async_read_some(buffer_.prepare(site_.options.max_header_bytes),
                                then([this](error_code error) { error ? close() : discard_input(); }));
    }

    void close() {
        phase_ = phase::closed;
        ++turn_;
        timer_.cancel();
        error_code ignored;
        socket_.close(ignored);
    }

    site& site_;
    tcp_socket socket_;
    asio::steady_timer timer_;
    // The cap bounds what the parser's own limits do not: a chunk header or trailer that never ends.
    boost::beast::flat_buffer buffer_{std::size_t{2} * site_.options.max_header_bytes};
    std::optional<request_parser> parser_;
    wire::response<wire::string_body> outgoing_;
    phase phase_ = phase::reading;
    std::uint64_t turn_ = 0;  // counts phases, so that a stale timer or a late answer is known as one
    unsigned version_ = 11;
    bool keep_alive_ = false;
    bool head_ = false;
};

}  // namespace

struct server::state {
    site home;
    asio::basic_socket_acceptor<tcp, asio::io_context::executor_type> acceptor{*home.loop};
    asio::steady_timer pause{*home.loop};
    std::uint16_t port = 0;
    std::thread thread = {};

    void listen() {
        try {
            const tcp::endpoint where(asio::ip::make_address(home.options.address), home.options.port);
            acceptor = {*home.loop, where};
            port = acceptor.local_endpoint().port();
        } catch (const boost::system::system_error& error) {
            throw std::system_error(
                error.code().value(), std::system_category(),
                "cannot listen on \"" + home.options.address + "\", port " + std::to_string(home.options.port));
        }
    }

    void accept() {
        if (home.stopping) return;
        if (home.connections.size() >= home.options.max_connections) return accept_later();
        acceptor.async_accept([this](error_code error, tcp_socket socket) {
            if (home.stopping) return;
            if (error) return accept_later();  // out of file descriptors, most likely
            socket.set_option(tcp::no_delay(true), error);
            socket.non_blocking(true, error);
            if (!error) std::make_shared<connection>(home, std::move(socket))->read();
            accept();
        });
    }

    void accept_later() {
        pause.expires_after(accept_retry);
        pause.async_wait([this](error_code) { accept(); });
    }

    void begin_stop() {
        home.stopping = true;
        acceptor.close();
        pause.cancel();
        for (connection* open : home.connections) open->begin_stop();
    }
};

server::server(server_options options, handler handle)
    : state_(new state{.home = {.options = std::move(options), .handle = std::move(handle)}}) {
    state_->listen();
    state_->accept();
    state_->thread = std::thread([loop = state_->home.loop.get()] { loop->run(); });
}

server::~server() {
    stop();
}

std::uint16_t server::port() const {
    return state_->port;
}

void server::stop() {
    if (!state_->thread.joinable()) return;
    asio::post(*state_->home.loop, [this] { state_->begin_stop(); });
    state_->thread.join();
}

}  // namespace weir::http
// NOLINTEND(bugprone-unused-return-value)
