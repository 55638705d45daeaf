package io.phaseloop.tck.streams;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/**
 * The kinds of subject, with the rules that the TCK has for each, and those that it must skip. The
 * rules named {@code untested_} have no body, and are skipped for everyone.
 */
enum Nature {
  PUBLISHER(38, 7),
  PUBLISHER_FOR_ONE_SUBSCRIBER(38, 7, Needs.SECOND_SUBSCRIBER),
  PUBLISHER_OF_ONE_ELEMENT(38, 7, Needs.SECOND_ELEMENT),
  PUBLISHER_OF_NO_ELEMENT(38, 7, Needs.SECOND_ELEMENT, Needs.FIRST_ELEMENT),
  BLACK_BOX_SUBSCRIBER(26, 15),
  WHITE_BOX_SUBSCRIBER(27, 13),
  PROCESSOR_FOR_ONE_SUBSCRIBER(68, 20, Needs.SECOND_SUBSCRIBER, Needs.SECOND_OUTLET);

  final int rules;
  final int untested;
  private final String skipped;

  Nature(int rules, int untested, Needs... lacks) {
    this.rules = rules;
    this.untested = untested;
    this.skipped = Stream.of(lacks).map(need -> need.rules).collect(joining());
  }

  List<String> skippedRules() {
    return skipped.lines().toList();
  }

  private enum Needs {
    SECOND_SUBSCRIBER(
        """
        optional_spec111_maySupportMultiSubscribe
        optional_spec111_registeredSubscribersMustReceiveOnNextOrOnCompleteSignals
        optional_spec111_multicast_mustProduceTheSameElementsInTheSameSequenceToAllOfItsSubscribersWhenRequestingOneByOne
        optional_spec111_multicast_mustProduceTheSameElementsInTheSameSequenceToAllOfItsSubscribersWhenRequestingManyUpfront
        optional_spec111_multicast_mustProduceTheSameElementsInTheSameSequenceToAllOfItsSubscribersWhenRequestingManyUpfrontAndCompleteAsExpected
        """),

    /** A second subscriber of a processor. */
    SECOND_OUTLET(
        """
        required_spec104_mustCallOnErrorOnAllItsSubscribersIfItEncountersANonRecoverableError
        required_mustRequestFromUpstreamForElementsThatHaveBeenRequestedLongAgo
        """),

    FIRST_ELEMENT(
        """
        required_createPublisher1MustProduceAStreamOfExactly1Element
        required_spec107_mustNotEmitFurtherSignalsOnceOnCompleteHasBeenSignalled
        required_spec307_afterSubscriptionIsCancelledAdditionalCancelationsMustBeNops
        optional_spec111_maySupportMultiSubscribe
        optional_spec111_registeredSubscribersMustReceiveOnNextOrOnCompleteSignals
        """),

    SECOND_ELEMENT(
        """
        required_createPublisher3MustProduceAStreamOfExactly3Elements
        required_spec101_subscriptionRequestMustResultInTheCorrectNumberOfProducedElements
        required_spec102_maySignalLessThanRequestedAndTerminateSubscription
        required_spec105_mustSignalOnCompleteWhenFiniteStreamTerminates
        required_spec302_mustAllowSynchronousRequestCallsFromOnNextAndOnSubscribe
        required_spec303_mustNotAllowUnboundedRecursion
        required_spec306_afterSubscriptionIsCancelledRequestMustBeNops
        required_spec309_requestZeroMustSignalIllegalArgumentException
        required_spec309_requestNegativeNumberMustSignalIllegalArgumentException
        required_spec312_cancelMustMakeThePublisherToEventuallyStopSignaling
        required_spec313_cancelMustMakeThePublisherEventuallyDropAllReferencesToTheSubscriber
        required_spec317_mustSupportAPendingElementCountUpToLongMaxValue
        required_spec317_mustSupportACumulativePendingElementCountUpToLongMaxValue
        required_spec317_mustNotSignalOnErrorWhenPendingAboveLongMaxValue
        stochastic_spec103_mustSignalOnMethodsSequentially
        optional_spec111_multicast_mustProduceTheSameElementsInTheSameSequenceToAllOfItsSubscribersWhenRequestingOneByOne
        optional_spec111_multicast_mustProduceTheSameElementsInTheSameSequenceToAllOfItsSubscribersWhenRequestingManyUpfront
        optional_spec111_multicast_mustProduceTheSameElementsInTheSameSequenceToAllOfItsSubscribersWhenRequestingManyUpfrontAndCompleteAsExpected
        optional_spec309_requestNegativeNumberMaySignalIllegalArgumentExceptionWithSpecificMessage
        """);

    private final String rules;

    Needs(String rules) {
      this.rules = rules;
    }
  }
}
