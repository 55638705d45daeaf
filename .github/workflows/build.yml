name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  verify:
    strategy:
      fail-fast: false
      matrix:
        # Linux runs epoll, io_uring and NIO; macOS runs kqueue and NIO; Windows runs NIO.
        os: [ubuntu-latest, macos-latest, windows-latest]
        java: [17, 25]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
          cache: maven
      - run: mvn --batch-mode --no-transfer-progress verify

  consumer:
    runs-on: ubuntu-latest
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          # The last one builds, and the check runs on both.
          java-version: |
            25
            17
          cache: maven
      - run: mvn --batch-mode --no-transfer-progress -Dquick -pl loop test-compile
      - name: What we check ourselves because the oldest Netty does not
        run: mvn --batch-mode --no-transfer-progress -Dquick -pl loop surefire:test -Dnetty.version=4.2.7.Final -Dtest='RefusalTest,RequestDecoderTest,UnixSocketTest,TransportEdgesTest'
      - run: ./stress --short
      - run: .ci/check-kqueue
      - run: .ci/check-consumer
