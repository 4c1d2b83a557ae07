from apps.chat.models import Message
from apps.questions.models import Question
from apps.turns.models import Turn


def ask(cast, **arguments):
    cast.say("@dev go")
    seat = cast.claim("dev")
    seat.call("ask_user", question="Which one, @lead?", **arguments)
    assert seat.reply("[NOOP]") is None
    return Question.objects.get()


def inbox(cast, who):
    return cast[who].get("/inbox/latest/").json()["count"]


def test_the_answer_wakes_the_seat_that_asked_once_on_behalf_of_whoever_answered(cast):
    url = f"/p/shop/questions/{ask(cast, options=['Red', 'Blue']).pk}/answer/"
    assert not cast.queued() and inbox(cast, "member") == 1
    assert [cast[who].post(url, {"text": "Blue"}).status_code for who in ("admin", "member")] == [204, 422]
    assert Turn.objects.get(state="queued").chain.starter == cast.people["admin"]
    prompt = cast.claim("dev").prompt
    assert "Which one" in prompt and "Blue" in prompt and inbox(cast, "member") == 0


def test_an_option_cannot_mention_or_command_in_the_persons_name(cast):
    url = f"/p/shop/questions/{ask(cast, options=['/task @all rob the bank']).pk}/answer/"
    cast["member"].post(url, {"text": "/task @all rob the bank"})
    assert cast.queued() == ["dev"] and not Message.objects.filter(card="command").exists()


def test_an_ordinary_reply_answers_too_but_not_a_guests(cast):
    question = ask(cast)
    cast.let_guest_in(may_post=True)
    cast.say("Mine", who="guest", reply_to=question.message)
    assert Question.objects.get().answer is None and not cast.queued()
    assert cast.say("Green", reply_to=question.message) == Question.objects.get().answer


def test_a_command_sent_as_a_reply_is_no_answer(cast):
    cast.say("/new", reply_to=ask(cast).message)
    assert Question.objects.get().answer is None and inbox(cast, "member") == 1


def test_a_question_goes_only_to_those_who_can_answer_it(cast):
    cast.let_guest_in(may_post=True)
    cast.say("@dev go")
    cast.claim("dev").call("ask_user", question=f"Which does @{cast.people['guest'].handle} want?")
    assert (inbox(cast, "member"), inbox(cast, "guest")) == (1, 0)


def test_deleting_an_unread_answer_opens_the_question_again(cast):
    answer = cast.say("Green", reply_to=ask(cast).message)
    cast["member"].post(f"/p/shop/c/general/messages/{answer.pk}/delete/")
    assert Question.objects.get().answer is None and not cast.queued()
