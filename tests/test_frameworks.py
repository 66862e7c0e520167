"""Agent frameworks at their defaults, given the server's address and a dummy key."""

import asyncio
import socket

import agents
import pydantic
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import OpenAIRefusalError

from tests.support import LAGOS

MODEL = "needle-350m"
FULL, PARTIAL, LACKING = "Amara Obi is 34, amara@example.com", "Amara Obi is 34", "Her name is Amara Obi"
streamed_too = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])


class Person(pydantic.BaseModel):
    name: str
    age: int
    email: str | None
    phone: str | None = None


class Report(pydantic.BaseModel):
    city: str
    celsius: int


AMARA = Person(name="Amara Obi", age=34, email=None)
PEOPLE = {FULL: AMARA.model_copy(update={"email": "amara@example.com"}), PARTIAL: AMARA}
REPORT = Report(city="Lagos", celsius=31)


@pytest.fixture(autouse=True)
def only_the_server(server, monkeypatch):
    """Turns off tracing, and stops and fails a test that would look up or reach any other address."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    monkeypatch.setenv("no_proxy", "*")
    agents.set_tracing_disabled(True)
    others, connect, look_up = [], socket.socket.connect, socket.getaddrinfo

    def admit(host, port):
        if (host, port) != ("127.0.0.1", server.port):
            others.append((host, port))
            raise OSError("not the server")

    monkeypatch.setattr(socket.socket, "connect", lambda self, to: admit(*to[:2]) or connect(self, to))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *to, **how: admit(*to[:2]) or look_up(*to, **how))
    yield
    assert others == []


@pytest.fixture(scope="module")
def wait():
    """One event loop for all, since the frameworks keep their connections."""
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def made():
    return []


@pytest.fixture
def tools(made):
    def get_weather(city: str, country: str | None = None) -> dict:
        """Get the current weather for a city."""
        made.append((city, country))
        return {"celsius": 31, "sky": "sunny"}

    def set_timer(minutes: int) -> str:
        """Start a countdown timer."""
        made.append(minutes)
        return "started"

    return [get_weather, set_timer]


async def run_agent(agent, said, streams=False, **options):
    if not streams:
        return await agents.Runner.run(agent, said, **options)
    result = agents.Runner.run_streamed(agent, said, **options)
    assert [event async for event in result.stream_events()]
    return result


def agent_with(tools=(), **options):
    return agents.Agent("assistant", tools=list(map(agents.function_tool, tools)), **options)


@streamed_too
def test_the_agents_sdk_loops_and_goes_on(wait, tools, made, streams):
    agent = agent_with(tools, instructions="You are a helpful assistant.")
    first = wait(run_agent(agent, LAGOS, streams))
    assert "31" in first.final_output
    wait(run_agent(agent, [*first.to_input_list(), {"role": "user", "content": "and in Paris?"}], streams))
    question = wait(run_agent(agent, "start a timer", streams))
    wait(run_agent(agent, "12", streams, previous_response_id=question.last_response_id))
    assert made == [("Lagos", None), ("Paris", None), 12]


@streamed_too
def test_the_agents_sdk_gets_its_output_type(wait, tools, streams):
    for text, person in PEOPLE.items():
        assert wait(run_agent(agent_with(output_type=Person), text, streams)).final_output == person
    assert wait(run_agent(agent_with(tools, output_type=Report), LAGOS, streams)).final_output == REPORT
    with pytest.raises(agents.ModelRefusalError, match="What should the age be"):
        wait(run_agent(agent_with(output_type=Person), LACKING, streams))


def test_the_agents_sdks_strict_schemas_keep_their_defaults(wait, tools):
    searches = []

    def search_shop(query: str, limit: int = 10) -> str:
        """Search the shop"""
        searches.append((query, limit))
        return "3 found"

    class Account(pydantic.BaseModel):
        name: str
        retries: int = 3
        nickname: str = ""

    wait(run_agent(agent_with([search_shop]), "search the shop for hammers", False))
    assert searches == [("hammers", 10)]
    found = wait(run_agent(agent_with(output_type=Account), "Her name is Maria Gomez.", False))
    assert found.final_output == Account(name="Maria Gomez")


async def run_pydantic(agent, said, streams=False, **options):
    """The output and the messages."""
    async with agent:
        if not streams:
            result = await agent.run(said, **options)
            return result.output, result.all_messages()
        async with agent.run_stream(said, **options) as result:
            return await result.get_output(), result.all_messages()


@streamed_too
def test_pydantic_ai_loops_and_goes_on(wait, tools, made, streams):
    agent = pydantic_ai.Agent(f"openai:{MODEL}", tools=tools)
    answer, history = wait(run_pydantic(agent, LAGOS, streams))
    assert "31" in answer
    _, history = wait(run_pydantic(agent, "start a timer", streams, message_history=history))
    wait(run_pydantic(agent, "12", streams, message_history=history))
    assert made == [("Lagos", None), 12]


@streamed_too
@pytest.mark.parametrize("kind", [Person, pydantic_ai.NativeOutput(Person)], ids=["tool", "native"])
def test_pydantic_ai_gets_its_output_type(wait, kind, streams):
    agent = pydantic_ai.Agent(f"openai:{MODEL}", output_type=kind)
    for text, person in PEOPLE.items():
        assert wait(run_pydantic(agent, text, streams))[0] == person
    with pytest.raises(pydantic_ai.exceptions.ContentFilterError, match="What should the age be"):
        wait(run_pydantic(agent, LACKING, streams))


@streamed_too
def test_pydantic_ai_ends_a_loop_with_its_output_tool(wait, tools, made, streams):
    agent = pydantic_ai.Agent(f"openai:{MODEL}", tools=tools, output_type=Report)
    assert (wait(run_pydantic(agent, LAGOS, streams))[0], made) == (REPORT, [("Lagos", None)])


def test_pydantic_ai_takes_its_output_tool_when_no_other_is_needed(wait, tools, made):
    agent = pydantic_ai.Agent(f"openai:{MODEL}", tools=tools, output_type=Person)
    assert (wait(run_pydantic(agent, PARTIAL))[0], made) == (AMARA, [])


both_routes = pytest.mark.parametrize("route", [{}, {"use_responses_api": True}], ids=["chat", "responses"])


def run_graph(graph, said, streams):
    state = {"messages": said}
    if not streams:
        return graph.invoke(state)
    return [
        part for mode, part in graph.stream(state, stream_mode=["messages", "values"]) if mode == "values"
    ][-1]


@streamed_too
@both_routes
def test_langchain_loops_and_goes_on(tools, made, route, streams):
    graph = create_agent(ChatOpenAI(model=MODEL, **route), tools)
    history = run_graph(graph, [LAGOS], streams)["messages"]
    assert "31" in history[-1].text
    history = run_graph(graph, [*history, "start a timer"], streams)["messages"]
    run_graph(graph, [*history, "12"], streams)
    assert made == [("Lagos", None), 12]


@streamed_too
@both_routes
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")  # LangChain's, about its own `parsed`
@pytest.mark.parametrize("method", [{}, {"method": "function_calling"}], ids=["format", "tool"])
def test_langchain_gets_structured_output(request, route, method, streams):
    chain = ChatOpenAI(model=MODEL, **route).with_structured_output(Person, **method)
    for text, person in PEOPLE.items():
        assert (list(chain.stream(text))[-1] if streams else chain.invoke(text)) == person
    if streams and method and not route:
        request.applymarker(pytest.mark.xfail(reason="LangChain drops the refusal of a streamed chat"))
    with pytest.raises(OpenAIRefusalError, match="What should the age be"):
        list(chain.stream(LACKING)) if streams else chain.invoke(LACKING)


@streamed_too
@pytest.mark.parametrize("form", [Report, ToolStrategy(Report)], ids=["default", "tool"])
def test_langchain_ends_a_loop_with_a_structured_response(tools, made, form, streams):
    graph = create_agent(ChatOpenAI(model=MODEL), tools, response_format=form)
    assert (run_graph(graph, [LAGOS], streams)["structured_response"], made) == (REPORT, [("Lagos", None)])
