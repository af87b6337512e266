#include "http/server.hpp"
#include "http/assets.hpp"

#include "client.hpp"

#include <gtest/gtest.h>

#include <future>
#include <optional>
#include <stdexcept>
#include <thread>

namespace weir::test {

std::span<const http::asset> sample_assets();

namespace {

using namespace std::chrono_literals;

void echo(const http::request& request, http::responder reply) {
    reply.send({.body = request.method + "|" + request.path + "|" + request.query + "|" + request.body});
}

http_reply send_raw(const http::server& server, const std::string& bytes) {
    const http_client client(server.port());
    client.send(bytes);
    return client.receive();
}

/// A server that hands the responder of its one request to the test.
struct holding_server {
    explicit holding_server(const http::server_options& options = {})
        : server(options, [this](const http::request&, http::responder reply) { held.set_value(std::move(reply)); }) {}

    std::promise<http::responder> held;
    std::future<http::responder> arrival = held.get_future();
    http::server server;
};

TEST(HttpServer, HandsOverMethodPathQueryAndBody) {
    const http::server server({}, echo);
    EXPECT_EQ(send_raw(server, "POST /a/b?x=1?y HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi").body, "POST|/a/b|x=1?y|hi");
    EXPECT_EQ(fetch(server.port(), "/").body, "GET|/||");
}

TEST(HttpServer, AnswersHeadWithTheLengthButNoBody) {
    const http::server server({}, echo);
    const http_reply reply = fetch(server.port(), "/", "HEAD");
    EXPECT_NE(reply.header.find("Content-Length: 7"), std::string::npos);
    EXPECT_EQ(reply.body, "");
}

TEST(HttpServer, AnswersPipelinedRequestsInOrder) {
    const http::server server({}, echo);
    const std::string rest =
        send_raw(server, "GET /1 HTTP/1.1\r\n\r\nGET /2 HTTP/1.1\r\nConnection: close\r\n\r\n").body;
    EXPECT_TRUE(rest.starts_with("GET|/1||HTTP/1.1 200") && rest.ends_with("GET|/2||")) << rest;
}

TEST(HttpServer, ReadsARequestThatComesInManyChunksAndPieces) {
    const http::server server({}, echo);
    std::string chunks;
    for (int i = 0; i < 100; ++i) chunks += "1\r\nx\r\n";
    const http_client client(server.port());
    client.send("POST / HTTP/1.1\r\nConnection: close\r\nTransfer-En");
    EXPECT_EQ(fetch(server.port(), "/").status, 200);
    client.send("coding: chunked\r\n\r\n" + chunks + "2\r\ny");
    EXPECT_EQ(fetch(server.port(), "/").status, 200);
    client.send("z\r\n0\r\n\r\n");
    EXPECT_EQ(client.receive().body, "POST|/||" + std::string(100, 'x') + "yz");
}

TEST(HttpServer, APortInUseIsNamed) {
    const http::server first({}, echo);
    try {
        const http::server second({.port = first.port()}, echo);
        FAIL() << "both servers listen";
    } catch (const std::system_error& error) {
        EXPECT_EQ(error.code(), std::errc::address_in_use);
        EXPECT_NE(std::string(error.what()).find("port " + std::to_string(first.port())), std::string::npos);
    }
}

TEST(HttpServer, RefusesOversizedAndMalformedRequestsAndLivesOn) {
    const http::server server({.max_header_bytes = 256, .max_body_bytes = 8}, echo);
    const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    EXPECT_EQ(fetch(server.port(), "/" + std::string(20000, 'a')).status, 431);
    EXPECT_EQ(send_raw(server, "POST / HTTP/1.0\r\nContent-Length: 9\r\n\r\n123456789").status, 413);
    EXPECT_EQ(send_raw(server, chunked + "9\r\n123456789\r\n0\r\n\r\n").status, 413);
    EXPECT_EQ(send_raw(server, chunked + "1;" + std::string(20000, 'a')).status, 431);
    EXPECT_EQ(send_raw(server, "\x16\x03\x01 hello\r\n\r\n").status, 400);
    EXPECT_EQ(send_raw(server, "POST / HTTP/1.0\r\nContent-Length: 8\r\n\r\n12345678").status, 200);
}

TEST(HttpServer, ASlowRequestMeetsItsDeadline) {
    const http::server server({.transfer_deadline = 300ms}, echo);
    const int status = send_raw(server, "GET / HT").status;
    EXPECT_TRUE(status == 408 || status == 0) << status;  // 0 if the deadline came before even the first bytes
}

TEST(HttpServer, AnAnswerThatNeverComesIsA504AndMayOutliveTheServer) {
    std::optional<holding_server> site(std::in_place, http::server_options{.answer_deadline = 20ms});
    EXPECT_EQ(fetch(site->server.port(), "/").status, 504);
    http::responder late = site->arrival.get();
    site.reset();
    late.send({});
}

TEST(HttpServer, ADroppedResponderIsA503AndAThrowA500) {
    const http::server server({}, [](const http::request& request, http::responder /*dropped*/) {
        if (request.path == "/throw") throw std::runtime_error("broken");
    });
    EXPECT_EQ(fetch(server.port(), "/").status, 503);
    const http_reply reply = fetch(server.port(), "/throw");
    EXPECT_EQ(reply.status, 500);
    EXPECT_EQ(reply.body, "broken\n");
}

TEST(HttpServer, ADelayedAnswerIsNeverEarly) {
    const http::server server({}, [](const http::request&, http::responder reply) { reply.send({.delay = 30ms}); });
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(fetch(server.port(), "/").status, 200);
    EXPECT_GE(std::chrono::steady_clock::now() - start, 30ms);
}

TEST(HttpServer, StopAnswersWhatItAcceptedAndDropsSlowClients) {
    holding_server site({.transfer_deadline = 1h});
    const http_client slow(site.server.port());
    slow.send("GET / HT");
    auto answered = std::async(std::launch::async, [&] { return fetch(site.server.port(), "/"); });
    http::responder reply = site.arrival.get();
    const std::jthread stopper([&] { site.server.stop(); });
    EXPECT_EQ(slow.receive().status, 0);
    reply.send({.body = "late"});
    EXPECT_EQ(answered.get().body, "late");
}

TEST(HttpServer, AClientThatNeverReadsDoesNotHoldUpStop) {
    holding_server site({.transfer_deadline = 1h});
    const http_client deaf(site.server.port());
    deaf.ask("/");
    const std::size_t size = std::size_t{32} << 20U;
    site.arrival.get().send({.body = std::string(size, 'x')});
    site.server.stop();
    EXPECT_LT(deaf.receive().body.size(), size);
}

TEST(HttpServer, AConnectionPastTheLimitWaitsItsTurn) {
    const http::server server({.transfer_deadline = 1h, .max_connections = 1}, echo);
    std::optional<http_client> first(std::in_place, server.port());
    auto second = std::async(std::launch::async, [&] { return fetch(server.port(), "/"); });
    EXPECT_EQ(second.wait_for(100ms), std::future_status::timeout);
    first.reset();
    EXPECT_EQ(second.get().status, 200);
}

TEST(HttpAssets, ServesEmbeddedFilesAndNothingElse) {
    EXPECT_TRUE(http::serve_asset(sample_assets(), "/client.hpp").body.starts_with("// A blocking client"));
    EXPECT_EQ(http::serve_asset(sample_assets(), "/server_test.cpp").status, 404);
    EXPECT_EQ(http::serve_asset(sample_assets(), "/../http/client.hpp").status, 404);
    const std::array page{http::asset{.name = "index.html", .content = "<p>"}};
    EXPECT_EQ(http::serve_asset(page, "/").content_type, "text/html; charset=utf-8");
}

}  // namespace
}  // namespace weir::test
