<animations texture="art/pedlar.png" columns="7" autoplay="stand">
  <animation name="stand" start="0" end="1" fps="2" loop="true"/>
  <animation name="run" start="2" end="5" fps="10" loop="true"/>
  <animation name="jump" start="6" end="6"/>
</animations>
