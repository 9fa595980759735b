"""Pictures and other files, within what each transport takes."""

from gateway.contracts.cards import File
from tests.support.gateway import eventually
from tests.support.pictures import PNG

SHOT = File(name="shot.png", mime="image/png", content=PNG)
ARCHIVE = File(name="site.zip", mime="application/zip", content=b"PK\0")


def files(phones):
    """A picture has no name."""
    return [post.file for post in phones.posts() if post.file]


async def test_a_picture_comes_as_one_and_a_table_as_a_document(start, phones):
    bay = await start(phones)
    await bay.caught_up(phones)
    await bay.post("Both", files=(SHOT, File(name="a.csv", mime="text/csv", content=b"1,2")))
    await eventually(lambda: len(files(phones)) == 2)
    assert files(phones) == [(None, PNG), ("a.csv", b"1,2")]


async def test_what_meta_would_refuse_is_named_in_the_text_and_holds_back_no_other_file(start, cloud):
    bay = await start(cloud)
    await bay.caught_up(cloud)
    huge, film = SHOT.but(name="huge.png", content=PNG + bytes(5 * 2**20)), ARCHIVE.but(name="a.mp4", mime="video/mp4")
    gif = ARCHIVE.but(name="a.gif", mime="image/gif")
    await bay.post("Five", files=(ARCHIVE, gif, huge, film, SHOT))
    await bay.drained()
    assert files(cloud) == [(None, film.content), (None, PNG)]
    [said] = cloud.showing("Five")
    assert "does not take files such as `site.zip`" in said.text
    assert "`a.gif`. Ask for a PNG or JPEG, or get it with `!file` in another channel." in said.text
    assert "`huge.png` is over WhatsApp's 5 MB limit for images" in said.text


async def test_a_linked_device_sends_the_rest_as_documents(start, device):
    bay = await start(device)
    await bay.post("Three", files=(ARCHIVE, SHOT.but(content=PNG[:20]), SHOT))
    await eventually(lambda: len(files(device)) == 3)
    assert files(device) == [("site.zip", ARCHIVE.content), ("shot.png", PNG[:20]), (None, PNG)]
